from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import mobile_sod
from mobile_sod.cli import options
from mobile_sod.cli.parity import explain
from mobile_sod.cli.terminal import print_table, showing_progress
from mobile_sod.contract import Delegate, Format, Precision
from mobile_sod.frames.settings import DepthFormat
from mobile_sod.weights import DEFAULT_MODEL


def convert(
    out: Annotated[Path, Option(metavar="DIR", help="For the files and their report.")],
    model: Annotated[
        str, Argument(metavar="[MODEL]", help=options.CHECKPOINT_HELP)
    ] = DEFAULT_MODEL,
    to: Annotated[list[Format] | None, Option(help="Repeatable. By default, all.")] = None,
    precision: Annotated[
        list[Precision] | None, Option(help="Repeatable. By default, both.")
    ] = None,
    delegate: Annotated[
        list[Delegate] | None,
        Option(help="ExecuTorch's backend. Repeatable. By default, xnnpack."),
    ] = None,
    size: Annotated[
        str | None,
        Option(
            metavar="N|WxH", help="Of the input. By default, the one that MODEL was trained at."
        ),
    ] = None,
    data: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="Photos to check on, and to calibrate on if MODEL has no ranges."
        ),
    ] = None,
    classes: options.Classes = None,
    depth_format: options.DataDepthFormat = DepthFormat.AUTO,
    force: options.Force = False,
    verbose: options.Verbose = False,
) -> None:
    """Write a checkpoint as LiteRT, ExecuTorch and Core ML files, and check each against it."""
    with showing_progress() as progress:
        conversion = mobile_sod.convert(
            model,
            out=out,
            to=to or (),
            precision=precision or (),
            delegate=delegate or (),
            size=size,
            data=data,
            classes=classes,
            depth_format=depth_format,
            force=force,
            progress=progress,
            verbose=verbose,
        )
    print_table(conversion.headings, (each.cells for each in conversion.files))
    print(f"Wrote to {out}, with report.html and report.json.", *conversion.notes, sep="\n")
    explain([each.verdict for each in conversion.files])
    conversion.require_success()
