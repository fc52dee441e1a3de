import os
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import mobile_sod
from mobile_sod.cli import options
from mobile_sod.cli.terminal import working
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.settings import BLUR, DepthFormat, Product

if TYPE_CHECKING:
    from mobile_sod.inference.predictions import Prediction


def predict(
    paths: Annotated[list[Path], Argument(metavar="PHOTO|VIDEO|FOLDER...")],
    out: Annotated[
        Path | None, Option(metavar="PATH", help="The result's name, or a folder for <stem>.png.")
    ] = None,
    product: Annotated[Product, Option("--as", help="What to write.")] = Product.MASK,
    model: Annotated[
        str | None,
        Option(
            "--model", metavar="MODEL", help=f"{options.MODEL_HELP} By default, int8 PocketSal."
        ),
    ] = None,
    at: Annotated[
        str | None, Option(metavar="X,Y", help="Only the subject at this pixel, from the top left.")
    ] = None,
    largest: Annotated[bool, Option("--largest", help="Only the largest subject.")] = False,
    crop: Annotated[bool, Option("--crop", help="Trim the result to its subjects.")] = False,
    background: Annotated[
        str | None,
        Option(
            metavar="COLOUR|PICTURE", help="Put the cut-out on this: white, '#00b140', beach.jpg."
        ),
    ] = None,
    blur: Annotated[
        float | None,
        Option(metavar="N", help=f"The strength of --as blur. By default, {BLUR}."),
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="0..1", help="Make the mask hard at this level.")
    ] = None,
    raw: Annotated[
        bool, Option("--raw", help="The model's probability, with no clean-up or second look.")
    ] = False,
    refine: Annotated[
        bool, Option(help="Fit the mask to the photo's edges. Without this, it is also raw.")
    ] = True,
    depth: Annotated[
        Path | None,
        Option(
            metavar="FILE|FOLDER",
            help="By default a <stem>_depth.png beside the photo, or else what is inside it.",
        ),
    ] = None,
    no_depth: Annotated[bool, Option("--no-depth", help="Use the colours alone.")] = False,
    depth_format: Annotated[
        DepthFormat,
        Option(help="What depth files hold. auto reads more than 8 bits as distance."),
    ] = DepthFormat.AUTO,
    json: options.JsonFile = None,
    force: options.Force = False,
    verbose: options.Verbose = False,
) -> None:
    """Find the subjects of photos and videos, and cut them out."""
    if not (out or json):
        raise MobileSodError("Say where the results go, with --out, --json or both.")
    # NumPy's BLAS is not used here, and its idle threads would spin for the whole of a short run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with working(verbose=verbose) as progress:
        done = mobile_sod.predict(
            paths,
            out,
            model=model,
            product=product,
            depth=depth,
            use_depth=not no_depth,
            depth_format=depth_format,
            at=None if at is None else _point(at),
            largest=largest,
            crop=crop,
            background=background,
            blur=blur,
            threshold=threshold,
            raw=raw,
            refine=refine,
            json=json,
            force=force,
            progress=progress,
            verbose=verbose,
        )
    for result in done.results:
        print(_line(result))
    print_skipped(done.skipped)
    for failure in done.failed:
        print(f"Failed: {failure.error}", file=sys.stderr)
    if done.failed:
        total = len(done.failed) + len(done.results)
        raise MobileSodError(f"{len(done.failed)} of {total} files failed.")


def _point(text: str) -> tuple[int, int]:
    number = r"(-?\d{1,9})(?:\.\d*)?"
    if not (found := re.fullmatch(rf"[ (]*{number} *[,;xX ] *{number}[ )]*", text)):
        raise MobileSodError(f"--at is '{text}'. Give a pixel's x and y, such as 120,80.")
    return int(found[1]), int(found[2])


def _line(result: "Prediction") -> str:
    using = f"using {result.depth_source}"
    if not result.found:
        written = f"Wrote {result.target}, which has no subject" if result.target else "Wrote none"
        line = f"{result.source}: nothing found, {using}. {written}."
    elif result.frames:
        line = f"Wrote {result.target}, of {result.frames} frames."
    elif result.target:
        line = f"Wrote {result.target}, {using}."
    else:
        line = f"{result.source}: found {len(result.subjects)}, {using}."
    return f"{line} Only its readable part is there: {result.damage}." if result.damage else line


def print_skipped(skipped: dict[Path, str]) -> None:
    from mobile_sod.data.names import name_all

    by_reason = defaultdict(list)
    for path, reason in skipped.items():
        by_reason[reason].append(path)
    for reason, paths in by_reason.items():
        print(f"Skipped {len(paths)} ({reason}): {name_all(paths)}.")
