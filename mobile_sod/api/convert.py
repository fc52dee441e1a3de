from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mobile_sod.api.arguments import Classes, PathName, choices
from mobile_sod.contract import Delegate, Format, Precision
from mobile_sod.errors import needs_extra
from mobile_sod.frames.settings import DepthFormat
from mobile_sod.support.guard import Guard
from mobile_sod.support.logs import quietly
from mobile_sod.support.progress import Progress
from mobile_sod.weights import DEFAULT_MODEL, ModelName, locate

if TYPE_CHECKING:
    from converters.report.summary import Conversion


def convert(
    model: ModelName = DEFAULT_MODEL,
    *,
    out: PathName,
    to: str | Sequence[str] = (),
    precision: str | Sequence[str] = (),
    delegate: str | Sequence[str] = (),
    data: PathName | None = None,
    classes: Classes = None,
    depth_format: DepthFormat | str = DepthFormat.AUTO,
    force: bool = False,
    progress: Progress | None = None,
    verbose: bool = False,
) -> "Conversion":
    """Write a checkpoint as exported files in the folder `out`, and check each against it.

    By default that is every format in both precisions. `data` holds photos to check on, and to
    calibrate on if the checkpoint has no ranges. A file that fails raises nothing: see the
    result's `files`, or call its `require_success`.
    """
    formats = choices(Format, to)
    kinds = formats, choices(Precision, precision), choices(Delegate, delegate)
    source, folder, photos = locate(model), Path(out), Path(data) if data else None
    guard = Guard([source, photos], force=force)
    with quietly(progress, verbose=verbose) as progress:
        with needs_extra(formats[0] if formats else "all", "Converting"):
            from converters import pipeline
            from converters.lowering import choose_exports
            from device_bench.host import time_each
            from device_bench.machine import this_machine
            from mobile_sod.data.datasets import Reading
            from mobile_sod.data.samples import photos_from
            from mobile_sod.models.checkpoint import Checkpoint

        exports, reading = choose_exports(*kinds), Reading.of(classes, depth_format)
        samples = photos_from([photos], reading=reading) if photos else []
        job = pipeline.Job(Checkpoint.load(source), exports, folder, photos, samples, force)
        stopwatch = pipeline.Stopwatch(str(this_machine()), partial(time_each, progress=progress))
        return pipeline.convert(job, guard, stopwatch, progress)
