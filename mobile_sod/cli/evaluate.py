from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import mobile_sod
from mobile_sod.cli import options
from mobile_sod.cli.terminal import print_table, showing_progress
from mobile_sod.frames.settings import DepthFormat


def evaluate(
    data: Annotated[list[Path], Option(metavar="SET", help="A labelled data set. Repeatable.")],
    models: Annotated[
        list[str] | None, Argument(metavar="[MODEL]...", help=options.MODEL_HELP)
    ] = None,
    predictions: Annotated[
        list[Path] | None, Option(metavar="DIR", help="A folder of maps to score. Repeatable.")
    ] = None,
    classes: options.Classes = None,
    no_depth: Annotated[bool, Option("--no-depth", help="Use the photos alone.")] = False,
    depth_format: options.DataDepthFormat = DepthFormat.AUTO,
    no_refine: Annotated[
        bool, Option("--no-refine", help="Upsample masks bilinearly, as the papers do.")
    ] = False,
    table: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Write the table as .csv, .md or .tex. Repeatable."),
    ] = None,
    json_file: options.JsonFile = None,
    curves: Annotated[
        Path | None, Option(metavar="FILE", help="Draw precision-recall and F curves here.")
    ] = None,
    verbose: options.Verbose = False,
) -> None:
    """Score models and folders of maps against labelled masks."""
    with showing_progress() as progress:
        results = mobile_sod.evaluate(
            models,
            data=data,
            predictions=predictions,
            classes=classes,
            use_depth=not no_depth,
            depth_format=depth_format,
            refine=not no_refine,
            table=table,
            curves=curves,
            json_file=json_file,
            progress=progress,
            verbose=verbose,
        )
    from mobile_sod.evaluation.tables import cells_of

    headings, *rows = cells_of(results)
    print_table(headings, rows)
