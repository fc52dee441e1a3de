"""Options that several verbs share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mobile_sod.frames.settings import DepthFormat

MODEL_HELP = "A shipped name, or the path of a checkpoint or an exported file."
CHECKPOINT_HELP = "A shipped name, or the path of a checkpoint."

Verbose = Annotated[bool, Option("--verbose", help="Show the libraries' own logs and warnings.")]
Force = Annotated[
    bool, Option("--force", help="Replace files that are not earlier results of this command.")
]
JsonFile = Annotated[
    Path | None, Option("--json", metavar="FILE", help="Also write the results here.")
]
Classes = Annotated[
    list[str] | None,
    Option(metavar="NAME,...", help="The labels that are the subject. By default, all."),
]
DataDepthFormat = Annotated[
    DepthFormat,
    Option(case_sensitive=False, help="What the values in the data's depth files are."),
]
TrainingData = Annotated[
    list[Path], Option("--data", metavar="SET", help="A data set to train on. Repeatable.")
]
ValidationData = Annotated[
    list[Path] | None,
    Option("--val", metavar="SET", help="A data set to choose the checkpoint on. Repeatable."),
]
Epochs = Annotated[float | None, Option(min=0.01, help="In place of the recipe's.")]
BatchSize = Annotated[
    int | None, Option(min=2, help="Over all processes, in place of the recipe's.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The same seed gives the same weights.")]
Device = Annotated[str | None, Option(help="cpu, cuda or mps. By default, the fastest there is.")]
