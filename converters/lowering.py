"""From a checkpoint to its exported files, on every core."""

import gc
import multiprocessing
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import torch
import torch.fx.config

from converters.formats import delegates as backends
from mobile_sod.contract import FILE_TYPES, Delegate, Format, Precision
from mobile_sod.errors import MobileSodError, needs_extra
from mobile_sod.models.checkpoint import Checkpoint
from mobile_sod.support.parallel import usable_cores
from mobile_sod.support.progress import Progress, silent

MAX_WORKERS = 3
"""Each holds its own torch and converter, about 1.5 GB."""


@dataclass(frozen=True)
class Export:
    format: Format
    precision: Precision
    delegate: Delegate = Delegate.XNNPACK
    """For ExecuTorch alone."""

    def file_name(self, model: str) -> str:
        delegate = "" if self.delegate is Delegate.XNNPACK else f"-{self.delegate}"
        return f"{model}-{self.precision}{delegate}{self.format.suffix}"


def choose_exports(
    formats: Sequence[Format] = (),
    precisions: Sequence[Precision] = (),
    delegates: Sequence[Delegate] = (),
) -> list[Export]:
    """Every combination. Naming none means all formats, both precisions and XNNPACK."""
    if delegates and formats and Format.EXECUTORCH not in formats:
        raise MobileSodError("--delegate chooses ExecuTorch's backend. Add --to executorch.")
    exports = [
        Export(kind, precision, delegate)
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
    options = {"delegate": export.delegate} if export.format is Format.EXECUTORCH else {}
    with needs_extra(export.format, f"Converting --to {export.format}"):
        converter = import_module(f"converters.formats.{export.format}")
    try:
        converter.lower(checkpoint, export.precision, path, **options)
    except (MobileSodError, OSError):
        raise
    except Exception as error:
        traceback.print_exc()
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise MobileSodError(
            f"The {export.format} converter could not write {path.name}: {cause} "
            "--verbose shows its log."
        ) from error


def lower_all(
    checkpoint_file: Path, files: dict[Export, Path], progress: Progress = silent
) -> Iterator[Export]:
    """Yield each export once its file is written.

    The work is in other processes: the converters are Python, and hold the interpreter lock.
    """
    slowest_first = sorted(files, key=lambda export: export.precision is not Precision.INT8)
    workers = min(usable_cores(), len(files), MAX_WORKERS)
    progress("Converting", 0, len(files))
    # Tracing makes millions of objects that nearly all stay alive, so collecting gains little.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), gc.disable)
    try:
        jobs = {
            pool.submit(_work, checkpoint_file, each, files[each]): each for each in slowest_first
        }
        for done, job in enumerate(as_completed(jobs), 1):
            job.result()
            progress("Converting", done, len(files))
            yield jobs[job]
    except BrokenProcessPool as error:
        raise MobileSodError(
            "A converter crashed, perhaps for lack of memory. --verbose shows its log."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _work(checkpoint_file: Path, export: Export, path: Path) -> None:
    torch.set_num_threads(1)
    torch.fx.config.do_not_emit_stack_traces = True
    lower(Checkpoint.load(checkpoint_file), export, path)
    # coremltools and the interpreter's exit run the collector even so.
    gc.freeze()
