from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mobile_sod.cli import options
from mobile_sod.cli.parity import conclude
from mobile_sod.cli.terminal import print_table, working
from mobile_sod.contract import Delegate, Format, Precision
from mobile_sod.errors import needs_extra
from mobile_sod.support.guard import Guard
from mobile_sod.weights import DEFAULT_MODEL, locate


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
    data: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="Photos to check on, and to calibrate on if MODEL has no ranges."
        ),
    ] = None,
    force: options.Force = False,
    verbose: options.Verbose = False,
) -> None:
    """Write a checkpoint as LiteRT, ExecuTorch and Core ML files, and check each against it."""
    report, page = out / "report.json", out / "report.html"
    Guard([locate(model), data], force=force).check_derived(report, page)
    with working(verbose=verbose) as progress:
        with needs_extra(to[0] if to else "all", "Converting"):
            from converters import pipeline
            from converters.lowering import choose_exports
            from converters.report.page import write_page
            from converters.report.summary import HEADINGS
            from device_bench.host import measure_files
            from device_bench.machine import this_machine

        exports = choose_exports(to or (), precision or (), delegate or ())
        conversion = pipeline.convert(
            model, exports, out, measure_files, str(this_machine()), data, progress
        )
        conversion.write_json(report)
        write_page(conversion, page)
    print_table(HEADINGS, (each.cells for each in conversion.files))
    print(f"Wrote these to {out}, with {page.name} and {report.name}.")
    conclude([each.verdict for each in conversion.files])
