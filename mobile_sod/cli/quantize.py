from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mobile_sod.cli import options
from mobile_sod.cli.terminal import working
from mobile_sod.cli.train import print_outcome
from mobile_sod.errors import MobileSodError, needs_extra
from mobile_sod.support.guard import Guard
from mobile_sod.weights import CHECKPOINT_SUFFIX, locate


def quantize(
    model: Annotated[str, Argument(metavar="MODEL", help=options.CHECKPOINT_HELP)],
    data: Annotated[
        list[Path], Option(metavar="DIR", help="A data set or a folder of photos. Repeatable.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help=f"The new {CHECKPOINT_SUFFIX} checkpoint.")],
    val: options.ValidationData = None,
    calibrate_only: Annotated[
        bool,
        Option("--calibrate-only", help="Only measure the ranges: seconds, not minutes."),
    ] = False,
    steps: Annotated[int | None, Option(min=1, help="In place of the usual 800.")] = None,
    batch_size: options.BatchSize = None,
    seed: options.Seed = 0,
    device: options.Device = None,
    verbose: options.Verbose = False,
) -> None:
    """Fine-tune a checkpoint for int8, and store its ranges in it."""
    if out.suffix.lower() != CHECKPOINT_SUFFIX:
        raise MobileSodError(f"{out} must end in {CHECKPOINT_SUFFIX}, as every checkpoint does.")
    Guard([locate(model), *data, *(val or ())]).check_named(out)
    folder = out.with_name(f"{out.stem}-training")
    with working(verbose=verbose) as progress:
        with needs_extra("train", "Quantizing"):
            from converters.quantization.calibration import calibrated
            from converters.quantization.fine_tuning import fine_tune, int8_recipe
            from mobile_sod.models.checkpoint import load_checkpoint
            from mobile_sod.training.run import Job

        checkpoint = load_checkpoint(model)
        if calibrate_only:
            calibrated(checkpoint, data, progress).save(out)
        else:
            recipe = int8_recipe(checkpoint).changed(steps=steps, batch_size=batch_size)
            best = fine_tune(
                checkpoint, Job(recipe, data, folder, val or (), seed, device), out, progress
            )
    if calibrate_only:
        print(f"Wrote {out}.")
    else:
        print_outcome(best, out, folder)
