"""One runner for each kind of model file. Each imports its runtime only when it is needed."""

from importlib import import_module

from mobile_sod.contract import MAX_THREADS, file_type
from mobile_sod.errors import MobileSodError, needs_extra
from mobile_sod.runtimes.runner import Runner
from mobile_sod.weights import ModelName, locate

__all__ = ["Runner", "open_runner"]


def open_runner(model: ModelName | None, *, threads: int | None = None) -> Runner:
    """By default on one thread, or on the pool that the process's other `.pte` files share."""
    if threads is not None and threads not in range(1, MAX_THREADS + 1):
        raise MobileSodError(f"threads is {threads}. It must be from 1 to {MAX_THREADS}.")
    path = locate(model)
    kind = file_type(path)
    with needs_extra(kind.extra, f"Running {path.name}"):
        build = getattr(import_module(f"{__name__}.{kind.name}"), kind.runner)
        runner: Runner = build(path, threads) if threads else build(path)
    return runner
