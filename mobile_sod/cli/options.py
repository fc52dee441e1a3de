"""Options that several verbs share."""

from pathlib import Path
from typing import Annotated

from typer import Option

MODEL_HELP = "A shipped name, or the path of a checkpoint or an exported file."
CHECKPOINT_HELP = "A shipped name, or the path of a checkpoint."

Verbose = Annotated[bool, Option("--verbose", help="Show the libraries' own logs and warnings.")]
Force = Annotated[
    bool, Option("--force", help="Replace files that are not earlier results of this command.")
]
JsonFile = Annotated[
    Path | None, Option("--json", metavar="FILE", help="Also write the results here.")
]
TrainingData = Annotated[
    list[Path], Option("--data", metavar="DIR", help="A data set to train on. Repeatable.")
]
ValidationData = Annotated[
    list[Path] | None,
    Option("--val", metavar="DIR", help="A data set to choose the checkpoint on. Repeatable."),
]
Epochs = Annotated[float | None, Option(min=0.01, help="In place of the recipe's.")]
BatchSize = Annotated[
    int | None, Option(min=2, help="Over all processes, in place of the recipe's.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The same seed gives the same weights.")]
Device = Annotated[str | None, Option(help="cpu, cuda or mps. By default, the fastest there is.")]
