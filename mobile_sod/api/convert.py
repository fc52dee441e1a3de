import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mobile_sod.api.arguments import Classes, PathName, choices
from mobile_sod.contract import Delegate, Extent, Format, Precision
from mobile_sod.errors import MobileSodError, needs_extra
from mobile_sod.frames.settings import DepthFormat
from mobile_sod.support.guard import Guard
from mobile_sod.support.logs import quietly
from mobile_sod.support.progress import Progress
from mobile_sod.weights import DEFAULT_MODEL, ModelName, locate

if TYPE_CHECKING:
    from converters.report.summary import Conversion

SIDES = range(64, 1024 + 1, 32)


def convert(
    model: ModelName = DEFAULT_MODEL,
    *,
    out: PathName,
    to: str | Sequence[str] = (),
    precision: str | Sequence[str] = (),
    delegate: str | Sequence[str] = (),
    size: int | str | tuple[int, int] | None = None,
    data: PathName | None = None,
    classes: Classes = None,
    depth_format: DepthFormat | str = DepthFormat.AUTO,
    force: bool = False,
    progress: Progress | None = None,
    verbose: bool = False,
) -> "Conversion":
    """Write a checkpoint as exported files in the folder `out`, and check each against it.

    By default that is every format in both precisions, at the size that it was trained at.
    Another `size` is a side, `"WxH"` or (width, height). `data` holds photos to check on, and to
    calibrate on if the checkpoint has no ranges. A file that fails raises nothing: see the
    result's `files`, or call its `require_success`.
    """
    formats = choices(Format, to)
    kinds = formats, choices(Precision, precision), choices(Delegate, delegate), _extent(size)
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


def _extent(size: int | str | tuple[int, int] | None) -> Extent | None:
    if size is None:
        return None
    text = "x".join(map(str, size)) if isinstance(size, tuple | list) else str(size)
    if not (found := re.fullmatch(r"([0-9]{1,9})(?:x([0-9]{1,9}))?", text.lower())):
        raise MobileSodError(f"'{text}' is not a size. Give a side, as in 192, or as in 384x288.")
    asked = Extent(int(found[1]), int(found[2] or found[1]))
    nearest = Extent(*(min(SIDES, key=lambda each: abs(each - side)) for side in asked.size))
    if asked != nearest:
        raise MobileSodError(
            f"The size cannot be {asked}: each side is a multiple of {SIDES.step}, from "
            f"{SIDES[0]} to {SIDES[-1]}. The nearest is {nearest}."
        )
    return asked
