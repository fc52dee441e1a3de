"""Record the pictures that a checkpoint was trained on, where it does not hold them itself."""

from pathlib import Path
from typing import Annotated

import typer

from mobile_sod.data.datasets import Reading, Split, open_data_sets
from mobile_sod.data.fingerprints import Fingerprints, fingerprint_file
from mobile_sod.data.seen import LIST_NAME, Seen, record_seen
from mobile_sod.errors import exit_on_error
from mobile_sod.models.checkpoint import load_checkpoint
from mobile_sod.weights import locate


def main(
    models: Annotated[list[str], typer.Argument(help="Shipped names, or checkpoints.")],
    data: Annotated[list[Path] | None, typer.Option(help="A set that they trained on.")] = None,
    val: Annotated[list[Path] | None, typer.Option(help="A set that chose them.")] = None,
) -> None:
    """Write them to the list beside each model, which serves its exported files there too."""
    parts = []
    reading = Reading(with_depth=False, with_masks=False)
    for use, split, roots in (("trained_on", Split.TRAIN, data), ("validated_on", Split.VAL, val)):
        for found in open_data_sets(roots or (), split, reading, needs_masks=False):
            pictures = Fingerprints(fingerprint_file(each.photo) for each in found.samples)
            parts.append({"data": found.summary.name, use: pictures.to_text()})
    for model in models:
        checkpoint, folder = load_checkpoint(model), locate(model).parent
        own = Seen.in_entries(checkpoint.history, model).as_entry()
        record_seen(folder, checkpoint.fingerprint, [*parts, own])
        print(f"Recorded {model} in {folder / LIST_NAME}.")


if __name__ == "__main__":
    with exit_on_error():
        typer.run(main)
