from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from mobile_sod.api.arguments import Classes, PathName, several
from mobile_sod.errors import needs_extra
from mobile_sod.frames.settings import DepthFormat
from mobile_sod.support.files import write_report
from mobile_sod.support.guard import Guard
from mobile_sod.support.logs import quietly
from mobile_sod.support.progress import Progress
from mobile_sod.weights import ModelName, locate

if TYPE_CHECKING:
    from converters.parity.check import Verdict


def parity(
    files: PathName | Iterable[PathName],
    *,
    reference: ModelName | None = None,
    data: PathName | None = None,
    classes: Classes = None,
    depth_format: DepthFormat | str = DepthFormat.AUTO,
    json_file: PathName | None = None,
    progress: Progress | None = None,
    verbose: bool = False,
) -> "list[Verdict]":
    """Check on real photos that exported files give the masks of their float checkpoint.

    `reference` is by default the shipped checkpoint of each file's model, and `data` the sample
    photos. Each verdict's `status` is passed, failed or unverified.
    """
    paths, folder = list(map(locate, several(files))), Path(data) if data else None
    report = Path(json_file) if json_file else None
    with quietly(progress, verbose=verbose) as progress:
        with needs_extra("parity", "Parity"):
            from converters.parity.check import check_files
            from mobile_sod.data.datasets import Reading, Split
            from mobile_sod.data.samples import bundled_samples, photos_from

        reading = Reading.of(classes, depth_format)
        samples = (
            photos_from([folder], reading=reading, use=Split.VAL) if folder else bundled_samples()
        )
        pictures = [path for sample in samples for path in sample.files]
        Guard([*paths, locate(reference), folder, *pictures]).check_named(report)
        verdicts = check_files(paths, samples, reference, progress)
    if report:
        write_report(report, (each.as_json() for each in verdicts))
    return verdicts
