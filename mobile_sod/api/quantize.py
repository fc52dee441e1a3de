from pathlib import Path
from typing import TYPE_CHECKING

from mobile_sod.api.arguments import Classes, PathName, Paths, paths_of
from mobile_sod.errors import MobileSodError, needs_extra
from mobile_sod.frames.settings import DepthFormat
from mobile_sod.support.guard import Guard
from mobile_sod.support.logs import quietly
from mobile_sod.support.progress import Progress
from mobile_sod.weights import CHECKPOINT_SUFFIX, locate

if TYPE_CHECKING:
    from mobile_sod.training.run import Training


def quantize(
    model: PathName,
    *,
    out: PathName,
    data: Paths | None = None,
    val: Paths | None = None,
    classes: Classes = None,
    depth_format: DepthFormat | str = DepthFormat.AUTO,
    calibrate_only: bool = False,
    steps: int | None = None,
    batch_size: int | None = None,
    seed: int = 0,
    device: str | None = None,
    force: bool = False,
    progress: Progress | None = None,
    verbose: bool = False,
) -> "Training":
    """Fine-tune a checkpoint for int8, and write it with its ranges to the file `out`.

    `data` needs no masks. With `calibrate_only`, the ranges are only measured, and the result has
    no curve. The same call resumes an interrupted fine-tuning.

    StudioSal quantizes activations at run time, so it only has its kernels rounded, without data.
    """
    source, target = locate(model), Path(out)
    if target.suffix.lower() != CHECKPOINT_SUFFIX:
        raise MobileSodError(f"{out} must end in {CHECKPOINT_SUFFIX}, as every checkpoint does.")
    with quietly(progress, verbose=verbose) as progress:
        with needs_extra("train", "Quantizing"):
            from converters.quantization.fine_tuning import (
                calibrate,
                fine_tune,
                int8_recipe,
                round_kernels,
            )
            from mobile_sod.data.datasets import Reading
            from mobile_sod.models.checkpoint import load_checkpoint
            from mobile_sod.training.run import Job

        checkpoint = load_checkpoint(source)
        if checkpoint.dynamic_int8:
            return round_kernels(checkpoint, target, Guard([source], force=force))
        job = Job(
            int8_recipe(checkpoint).changed(steps=steps, batch_size=batch_size),
            paths_of(data, "data"),
            target.with_name(f"{target.stem}-training"),
            paths_of(val),
            seed,
            device,
            Reading.of(classes, depth_format),
            models=[source],
            force=force,
        )
        return (calibrate if calibrate_only else fine_tune)(checkpoint, job, target, progress)
