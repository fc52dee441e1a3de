from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from mobile_sod.api.arguments import Classes, PathName, Paths, paths_of
from mobile_sod.errors import MobileSodError, needs_extra
from mobile_sod.frames.settings import DepthFormat
from mobile_sod.support.files import write_report
from mobile_sod.support.guard import Guard
from mobile_sod.support.logs import quietly
from mobile_sod.support.progress import Progress
from mobile_sod.weights import locate

if TYPE_CHECKING:
    from mobile_sod.evaluation.comparison import Evaluation

CURVE_SUFFIXES = (".png", ".svg", ".pdf")


def evaluate(
    models: Paths | None = None,
    *,
    data: Paths,
    predictions: Paths | None = None,
    classes: Classes = None,
    use_depth: bool = True,
    depth_format: DepthFormat | str = DepthFormat.AUTO,
    refine: bool = True,
    table: Paths | None = None,
    curves: PathName | None = None,
    json_file: PathName | None = None,
    progress: Progress | None = None,
    verbose: bool = False,
) -> "list[Evaluation]":
    """Score models, and folders of maps, on labelled data sets.

    `models` are shipped names, checkpoints or exported files: the default model, unless there are
    `predictions`. `table` is a .csv, .md or .tex file, or several. The results are in the order
    of the data sets, and within each in that of the models and then the folders.
    """
    roots, folders, tables = paths_of(data, "data"), paths_of(predictions), paths_of(table)
    files = {str(name): locate(name) for name in paths_of(models)}
    if not files and not folders:
        files = {locate(None).name: locate(None)}
    plot, report = (Path(each) if each else None for each in (curves, json_file))
    with quietly(progress, verbose=verbose) as progress:
        with needs_extra("evaluate", "Scoring"):
            from mobile_sod.data.datasets import Reading, Split, open_data_sets
            from mobile_sod.evaluation.comparison import Scorer
            from mobile_sod.evaluation.evaluate import match_maps
            from mobile_sod.evaluation.tables import WRITERS, write_table

        _require_suffix(tables, WRITERS)
        _require_suffix(filter(None, [plot]), CURVE_SUFFIXES)
        reading = Reading.of(classes, depth_format, with_depth=use_depth and bool(files))
        sets = open_data_sets(roots, Split.TEST, reading, needs_photos=bool(files))
        matched = {folder: [match_maps(folder, each) for each in sets] for folder in folders}
        maps = (path for found in matched.values() for pairs in found for path, _ in pairs)
        read = (path for each in sets for path in each.files)
        inputs = [*files.values(), *folders, *maps, *read]
        Guard(inputs).check_named(report, plot, *tables)

        scorer = Scorer(sets, progress)
        by_source = [
            *(
                scorer.score_model(name, path, use_depth=use_depth, refine=refine)
                for name, path in files.items()
            ),
            *(scorer.score_maps(str(folder), pairs) for folder, pairs in matched.items()),
        ]
        results = [each for on_one_set in zip(*by_source, strict=True) for each in on_one_set]
        if report:
            write_report(report, (each.as_json() for each in results))
        for target in tables:
            write_table(results, target)
        if plot:
            from mobile_sod.evaluation.curves import draw_curves

            draw_curves(results, plot)
    return results


def _require_suffix(targets: Iterable[Path], suffixes: Iterable[str]) -> None:
    for target in targets:
        if target.suffix.lower() not in suffixes:
            raise MobileSodError(f"{target} must end in one of {', '.join(suffixes)}.")
