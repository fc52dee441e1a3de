from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from mobile_sod.api.arguments import PathName
from mobile_sod.support.files import write_report
from mobile_sod.support.guard import Guard
from mobile_sod.support.logs import quietly
from mobile_sod.weights import ModelName, locate

if TYPE_CHECKING:
    from converters.audit import Audit


def inspect(
    model: ModelName, *, json_file: PathName | None = None, verbose: bool = False
) -> "Audit":
    """A model's contract and operators, and in `findings` what would keep it off an accelerator."""
    from converters.audit import audit

    path, report = locate(model), Path(json_file) if json_file else None
    Guard([path]).check_named(report)
    with quietly(verbose=verbose):
        result = audit(path)
    if report:
        write_report(report, [{"file": str(path), **asdict(result)}])
    return result
