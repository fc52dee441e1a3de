import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import mobile_sod
from mobile_sod.cli import options
from mobile_sod.cli.terminal import working
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.settings import DepthFormat, Product, Settings, parse_colour


def predict(
    photo: Annotated[Path, Argument(metavar="PHOTO|FOLDER")],
    out: Annotated[
        Path, Option(metavar="PATH", help="A picture's name, or a folder for <stem>.png.")
    ],
    depth: Annotated[
        Path | None,
        Option(
            metavar="FILE|FOLDER",
            help="By default a folder's <stem>_depth.png, or else what is inside the photo.",
        ),
    ] = None,
    no_depth: Annotated[bool, Option("--no-depth", help="Use the colours alone.")] = False,
    depth_format: Annotated[
        DepthFormat,
        Option(help="What --depth holds. auto reads more than 8 bits as distance."),
    ] = DepthFormat.AUTO,
    model: Annotated[
        str | None,
        Option(
            "--model", metavar="MODEL", help=f"{options.MODEL_HELP} By default, int8 PocketSal."
        ),
    ] = None,
    product: Annotated[Product, Option("--as", help="What to write.")] = Product.MASK,
    background: Annotated[
        str | None,
        Option(metavar="COLOUR", help="Put the cut-out on a colour, such as white or '#00b140'."),
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="0..1", help="Make the mask hard at this level.")
    ] = None,
    refine: Annotated[bool, Option(help="Fit the mask to the photo's edges.")] = True,
    force: options.Force = False,
    verbose: options.Verbose = False,
) -> None:
    """Find the salient object in a photo, or in each photo of a folder."""
    if depth and no_depth:
        raise MobileSodError("--depth and --no-depth contradict each other. Give only one.")
    if depth_format != DepthFormat.AUTO and not depth:
        raise MobileSodError("--depth-format describes the files of --depth. Give that too.")
    colour = None if background is None else parse_colour(background)
    settings = Settings(product, colour, threshold, refine, not no_depth, depth_format)
    # NumPy's BLAS is not used here, and its idle threads would spin for the whole of a short run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with working(verbose=verbose) as progress:
        from mobile_sod.inference.folders import predict_files

        outcomes = predict_files(
            mobile_sod.load(model), photo, depth, out, settings, progress, force=force
        )

    errors = [outcome for outcome in outcomes if isinstance(outcome, MobileSodError)]
    for outcome in outcomes:
        if not isinstance(outcome, MobileSodError):
            line = f"Wrote {outcome.target}, using {outcome.depth_source}."
            # A file's name may hold what the terminal's encoding cannot.
            echo(line.encode(sys.stdout.encoding, "backslashreplace"))
    if errors and not photo.is_dir():
        raise errors[0]
    for error in errors:
        print(f"Skipped: {error}", file=sys.stderr)
    if errors:
        raise MobileSodError(f"{len(errors)} of {len(outcomes)} photos failed.")
