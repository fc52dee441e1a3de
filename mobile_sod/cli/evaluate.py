from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mobile_sod import load
from mobile_sod.cli import options
from mobile_sod.cli.terminal import print_table, working
from mobile_sod.errors import MobileSodError, needs_extra
from mobile_sod.support.files import write_report
from mobile_sod.support.guard import Guard
from mobile_sod.weights import locate

if TYPE_CHECKING:
    from mobile_sod.evaluation.scores import Scores

CURVE_SUFFIXES = (".png", ".svg", ".pdf")


def evaluate(
    data: Annotated[list[Path], Option(metavar="DIR", help="A labelled data set. Repeatable.")],
    model: Annotated[str | None, Argument(metavar="[MODEL]", help=options.MODEL_HELP)] = None,
    predictions: Annotated[
        Path | None, Option(metavar="DIR", help="Score these maps in place of a model.")
    ] = None,
    no_depth: Annotated[bool, Option("--no-depth", help="Use the photos alone.")] = False,
    no_refine: Annotated[
        bool, Option("--no-refine", help="Upsample masks bilinearly, as the papers do.")
    ] = False,
    json_file: options.JsonFile = None,
    curves: Annotated[
        Path | None, Option(metavar="FILE", help="Draw precision-recall and F curves here.")
    ] = None,
    verbose: options.Verbose = False,
) -> None:
    """Score a model or a folder of maps against labelled masks."""
    data = list(dict.fromkeys(data))
    if model and predictions:
        raise MobileSodError("Give either a model or --predictions, not both.")
    if curves and curves.suffix.lower() not in CURVE_SUFFIXES:
        raise MobileSodError(f"{curves} must end in one of {', '.join(CURVE_SUFFIXES)}.")
    with working(verbose=verbose) as progress:
        with needs_extra("evaluate", "Scoring"):
            from mobile_sod.data.datasets import data_set_names, find_samples
            from mobile_sod.evaluation.evaluate import evaluate_maps, evaluate_model, match_maps
            from mobile_sod.evaluation.scores import HEADINGS

        if predictions:
            matched = [match_maps(predictions, root) for root in data]
            inputs = [path for pairs in matched for pair in pairs for path in pair]
            Guard([predictions, *data, *inputs]).check_named(json_file, curves)
            results = [evaluate_maps(pairs, progress) for pairs in matched]
        else:
            found = [find_samples(root, with_depth=not no_depth) for root in data]
            inputs = [path for samples in found for sample in samples for path in sample.files]
            Guard([locate(model), *data, *inputs]).check_named(json_file, curves)
            predictor = load(model)
            results = [
                evaluate_model(
                    predictor,
                    samples,
                    use_depth=not no_depth,
                    refine=not no_refine,
                    progress=progress,
                )
                for samples in found
            ]
        tallies = dict(zip(data_set_names(data), results, strict=True))
        if curves:
            from mobile_sod.evaluation.curves import draw_curves

            draw_curves(tallies, curves)

    source = str(predictions or model or locate(None).name)
    scores = {name: tally.scores() for name, tally in tallies.items()}
    rows = _rows(scores, data, Path(source).name)
    print_table(["Data", "Source", "Images", *HEADINGS.values()], rows)
    if json_file:
        entries = [
            {"data": name, "source": source, **asdict(each)} for name, each in scores.items()
        ]
        write_report(json_file, entries)


def _rows(
    scores: Mapping[str, "Scores"], roots: Sequence[Path], source: str
) -> Iterator[list[str]]:
    from mobile_sod.evaluation.published import published_rows
    from mobile_sod.evaluation.scores import HEADINGS

    for (name, ours), root in zip(scores.items(), roots, strict=True):
        yield [name, source, str(ours.images), *(f"{getattr(ours, key):.4f}" for key in HEADINGS)]
        for row in published_rows(str(root.resolve())):
            quoted = (f"{row.scores[key]:.3f}" if key in row.scores else "" for key in HEADINGS)
            yield ["", f"{row.model}, quoted from {row.source}", "", *quoted]
