import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import mobile_sod
from mobile_sod.cli import options
from mobile_sod.cli.predict import print_skipped
from mobile_sod.cli.terminal import showing_progress
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.settings import DepthFormat
from mobile_sod.weights import LABELLING_MODEL


def label(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Photos, in subfolders too.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or that of an earlier run.")],
    model: Annotated[
        str, Option("--model", metavar="MODEL", help=options.MODEL_HELP)
    ] = LABELLING_MODEL,
    accept: Annotated[
        list[str] | None, Option(metavar="NAME", help="Keep this doubtful picture. Repeatable.")
    ] = None,
    max_doubt: Annotated[
        float | None,
        Option(metavar="0..1", help="Set aside what has more. By default as before, or 0.1."),
    ] = None,
    depth: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Depth maps that are not beside or inside their photos."),
    ] = None,
    depth_format: options.DataDepthFormat = DepthFormat.AUTO,
    force: Annotated[
        bool, Option("--force", help="Redraw another model's masks, but for those you reviewed.")
    ] = False,
    verbose: options.Verbose = False,
) -> None:
    """Turn a folder of photos into a data set, with masks drawn by a model."""
    with showing_progress() as progress:
        done = mobile_sod.label(
            folder,
            out,
            model=model,
            depth=depth,
            depth_format=depth_format,
            max_doubt=max_doubt,
            accept=accept or (),
            force=force,
            progress=progress,
            verbose=verbose,
        )
    reviewed = sum(each.reviewed for each in done.kept)
    yours = f", {reviewed:,} of them accepted or corrected by you" if reviewed else ""
    print(f"Labelled {done.drawn:,}. {out} has {len(done.kept):,} to train on{yours}.")
    if done.doubtful:
        print(f"Set aside {len(done.doubtful):,} as doubtful. Open {done.page} to review them.")
    print_skipped(done.skipped)
    for failure in done.failed:
        print(f"Failed: {failure.error}", file=sys.stderr)
    if done.failed:
        raise MobileSodError(f"{len(done.failed):,} failed. The rest are in {out}.")
