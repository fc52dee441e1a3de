"""One runner for each kind of model file. Each imports its runtime only when it is needed."""

from importlib import import_module

from mobile_sod.contract import file_type
from mobile_sod.errors import needs_extra
from mobile_sod.runtimes.runner import Runner
from mobile_sod.weights import ModelName, locate

__all__ = ["Runner", "open_runner"]


def open_runner(model: ModelName | None, *, threads: int = 1) -> Runner:
    path = locate(model)
    kind = file_type(path)
    with needs_extra(kind.extra, f"Running {path.name}"):
        runner: Runner = getattr(import_module(f"{__name__}.{kind.name}"), kind.runner)(
            path, threads
        )
    return runner
