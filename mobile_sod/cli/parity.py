from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mobile_sod.cli import options
from mobile_sod.cli.terminal import print_table, working
from mobile_sod.errors import MobileSodError, needs_extra
from mobile_sod.support.files import write_report
from mobile_sod.support.guard import Guard
from mobile_sod.weights import locate

if TYPE_CHECKING:
    from converters.parity.check import Verdict

COLUMNS = {
    "Mean IoU": "{0.mean_iou:.4f}",
    "Worst IoU": "{0.worst_iou:.4f}",
    "Sure IoU": "{0.sure_iou:.4f}",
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
    json_file: options.JsonFile = None,
    verbose: options.Verbose = False,
) -> None:
    """Check on real photos that exported files give their float checkpoint's masks."""
    with working(verbose=verbose) as progress:
        with needs_extra("parity", "Parity"):
            from converters.parity.check import check_files
            from mobile_sod.data.samples import bundled_samples, photos_from
            from mobile_sod.evaluation.scores import HEADINGS

        samples = photos_from([data]) if data else bundled_samples()
        pictures = [path for sample in samples for path in sample.files]
        Guard([*files, locate(reference), data, *pictures]).check_named(json_file)
        verdicts = check_files(files, samples, reference, progress)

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
    if json_file:
        write_report(json_file, (each.as_json() for each in verdicts))
    conclude(verdicts)
    if not any(each.agreement for each in verdicts):
        raise MobileSodError("None of these files can run here, so nothing was checked.")


def conclude(verdicts: Sequence["Verdict"]) -> None:
    """Say what was compared and what went wrong, and fail if any file did."""
    if checked := next((each for each in verdicts if each.agreement), None):
        assert checked.agreement
        print(f"Compared on {checked.agreement.images} pictures with {checked.reference_runtime}.")
    for each in verdicts:
        if each.unverified:
            print(f"Unverified: {each.unverified}")
        if each.failures:
            print(f"{each.file.name}: {'; '.join(each.failures)}. {each.departure or ''}".strip())
    if failed := [each.file.name for each in verdicts if each.failures]:
        raise MobileSodError(
            f"Not matching the float model, and not fit to ship: {', '.join(failed)}. "
            "For int8, `mobile-sod quantize` narrows the gap."
        )
