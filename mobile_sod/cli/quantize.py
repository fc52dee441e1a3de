from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import mobile_sod
from mobile_sod.cli import options
from mobile_sod.cli.terminal import showing_progress
from mobile_sod.cli.train import print_outcome
from mobile_sod.frames.settings import DepthFormat
from mobile_sod.weights import CHECKPOINT_SUFFIX


def quantize(
    model: Annotated[str, Argument(metavar="MODEL", help=options.CHECKPOINT_HELP)],
    out: Annotated[Path, Option(metavar="FILE", help=f"The new {CHECKPOINT_SUFFIX} checkpoint.")],
    data: Annotated[
        list[Path] | None,
        Option(metavar="SET", help="A data set or photos. Repeatable. StudioSal needs none."),
    ] = None,
    val: options.ValidationData = None,
    classes: options.Classes = None,
    depth_format: options.DataDepthFormat = DepthFormat.AUTO,
    calibrate_only: Annotated[
        bool,
        Option("--calibrate-only", help="Only measure the ranges: seconds, not minutes."),
    ] = False,
    steps: Annotated[int | None, Option(min=1, help="In place of the usual 800.")] = None,
    batch_size: options.BatchSize = None,
    seed: options.Seed = 0,
    device: options.Device = None,
    force: options.Force = False,
    verbose: options.Verbose = False,
) -> None:
    """Fine-tune a checkpoint for int8, and store its ranges in it."""
    with showing_progress() as progress:
        training = mobile_sod.quantize(
            model,
            data=data,
            out=out,
            val=val,
            classes=classes,
            depth_format=depth_format,
            calibrate_only=calibrate_only,
            steps=steps,
            batch_size=batch_size,
            seed=seed,
            device=device,
            force=force,
            progress=progress,
            verbose=verbose,
        )
    if calibrate_only or not training.data:
        print(f"Wrote {out}.")
    else:
        print_outcome(training)
