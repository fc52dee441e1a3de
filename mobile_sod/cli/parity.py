from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import mobile_sod
from mobile_sod.cli import options
from mobile_sod.cli.terminal import print_table, showing_progress
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.settings import DepthFormat

if TYPE_CHECKING:
    from converters.parity.check import Verdict

COLUMNS = {
    "Mean IoU": "{0.mean_iou:.4f}",
    "Worst IoU": "{0.worst_iou:.4f}",
    "Sure IoU": "{0.sure_iou:.4f}",
    "Worst sure IoU": "{0.worst_sure_iou:.4f}",
    "Mean error": "{0.mean_error:.5f}",
    "Max error": "{0.max_error:.3f}",
    "PSNR": "{0.psnr:.1f}",
    "Centroid shift": "{0.centroid_shift:.2%}",
}


def parity(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Exported files.")],
    reference: Annotated[
        str | None,
        Option(metavar="MODEL", help="Their float checkpoint. By default, the shipped one."),
    ] = None,
    data: Annotated[
        Path | None,
        Option(metavar="DIR", help="A data set or a folder of photos. By default, eight samples."),
    ] = None,
    classes: options.Classes = None,
    depth_format: options.DataDepthFormat = DepthFormat.AUTO,
    json_file: options.JsonFile = None,
    verbose: options.Verbose = False,
) -> None:
    """Check on real photos that exported files give their float checkpoint's masks."""
    with showing_progress() as progress:
        verdicts = mobile_sod.parity(
            files,
            reference=reference,
            data=data,
            classes=classes,
            depth_format=depth_format,
            json_file=json_file,
            progress=progress,
            verbose=verbose,
        )
    from converters.parity.check import require_passed
    from mobile_sod.evaluation.scores import HEADINGS

    print_table(
        ["File", "Result", *COLUMNS],
        (
            [each.file.name, each.result]
            + [cell.format(each.agreement) if each.agreement else "" for cell in COLUMNS.values()]
            for each in verdicts
        ),
    )
    if scored := [each for each in verdicts if each.score_changes]:
        print()
        print_table(
            ["Change from float", *HEADINGS.values()],
            (
                [each.file.name, *map("{:+.4f}".format, each.score_changes.values())]
                for each in scored
            ),
        )
    explain(verdicts)
    require_passed(verdicts)
    if not any(each.agreement for each in verdicts):
        raise MobileSodError("None of these files can run here, so nothing was checked.")
    if blind := [each.unverified for each in verdicts if each.agreement and each.unverified]:
        raise MobileSodError(blind[0])


def explain(verdicts: Sequence["Verdict"]) -> None:
    """Say what was compared, and what went wrong."""
    if checked := next((each for each in verdicts if each.agreement), None):
        assert checked.agreement
        print(f"Compared on {checked.agreement.images} pictures with {checked.reference_runtime}.")
    for each in verdicts:
        if each.unverified:
            print(f"Unverified: {each.unverified}")
        if each.failures:
            print(f"{each.file.name}: {each.explanation}")
