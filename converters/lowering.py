"""From a checkpoint to its exported files, on every core."""

import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from converters.formats import delegates as backends
from mobile_sod.contract import FILE_TYPES, Delegate, Extent, Format, Precision
from mobile_sod.errors import MobileSodError, cause_of, needs_extra
from mobile_sod.models.checkpoint import Checkpoint
from mobile_sod.support.parallel import usable_cores
from mobile_sod.support.progress import Progress, silent
from mobile_sod.support.workers import Worker, WorkerStoppedError

MAX_WORKERS = 3
"""Each holds its own torch and converter, about 1.5 GB."""


@dataclass(frozen=True)
class Export:
    format: Format
    precision: Precision
    delegate: Delegate = Delegate.XNNPACK
    """For ExecuTorch alone."""
    size: Extent | None = None
    """In place of the one that the network was trained at."""

    def file_name(self, model: str) -> str:
        delegate = "" if self.delegate is Delegate.XNNPACK else f"-{self.delegate}"
        size = f"-{self.size}" if self.size else ""
        return f"{model}-{self.precision}{delegate}{size}{self.format.suffix}"


def choose_exports(
    formats: Sequence[Format] = (),
    precisions: Sequence[Precision] = (),
    delegates: Sequence[Delegate] = (),
    size: Extent | None = None,
) -> list[Export]:
    """Every combination. Naming none means all formats, both precisions and XNNPACK."""
    if delegates and formats and Format.EXECUTORCH not in formats:
        raise MobileSodError("--delegate chooses ExecuTorch's backend. Add --to executorch.")
    exports = [
        Export(kind, precision, delegate, size)
        for kind in formats or Format
        for delegate in (delegates if kind is Format.EXECUTORCH else ()) or [Delegate.XNNPACK]
        for precision in precisions or backends.precisions(delegate)
    ]
    for export in exports:
        backends.require_usable(export.delegate, export.precision)
        with needs_extra(export.format, f"Converting --to {export.format}"):
            if not find_spec(library := FILE_TYPES[export.format].library):
                raise ModuleNotFoundError(name=library)
    return list(dict.fromkeys(exports))


def lower(checkpoint: Checkpoint, export: Export, path: Path) -> None:
    """One file, in this process."""
    checkpoint = replace(checkpoint, resized=export.size)
    options = {"delegate": export.delegate} if export.format is Format.EXECUTORCH else {}
    with needs_extra(export.format, f"Converting --to {export.format}"):
        converter = import_module(f"converters.formats.{export.format}")
    try:
        converter.lower(checkpoint, export.precision, path, **options)
    except MobileSodError:
        raise
    except Exception as error:
        from converters.obstacles import describe_obstacles
        from converters.rewrites import deployable

        traceback.print_exc()
        cause = describe_obstacles(deployable(checkpoint), str(error)) or cause_of(error)
        raise MobileSodError(
            f"The {export.format} converter could not write {path.name}. {cause} "
            "--verbose shows its log."
        ) from error


def lower_all(
    checkpoint_file: Path,
    files: dict[Export, Path],
    progress: Progress = silent,
    on_failure: Callable[[Export, MobileSodError], None] | None = None,
) -> Iterator[Export]:
    """Yield each export once its file is written. Without `on_failure`, a failure is raised.

    The work is in other processes: the converters are Python, and hold the interpreter lock.
    """
    count = min(usable_cores(), len(files), MAX_WORKERS)
    workers: list[Worker] = []
    own, stopping = threading.local(), threading.Event()

    def write(export: Export) -> None:
        if not getattr(own, "worker", None):
            own.worker = Worker("converters.worker")
            workers.append(own.worker)
        if stopping.is_set():
            return
        paths = str(checkpoint_file), str(files[export])
        size = export.size.size if export.size else ()
        own.worker.send([*paths, export.format, export.precision, export.delegate, *map(str, size)])
        try:
            own.worker.receive()
        except WorkerStoppedError:
            own.worker = None
            raise MobileSodError(
                f"The {export.format} converter crashed on {files[export].name}, perhaps for lack "
                "of memory. --verbose shows its log."
            ) from None

    progress("Converting", 0, len(files))
    pool = ThreadPoolExecutor(count)
    try:
        slowest_first = sorted(files, key=lambda export: export.precision is not Precision.INT8)
        jobs = {pool.submit(write, export): export for export in slowest_first}
        for done, job in enumerate(as_completed(jobs), 1):
            progress("Converting", done, len(files))
            if on_failure and isinstance(error := job.exception(), MobileSodError):
                on_failure(jobs[job], error)
            else:
                job.result()
                yield jobs[job]
    finally:
        stopping.set()
        for worker in workers:
            worker.kill()
        pool.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()
