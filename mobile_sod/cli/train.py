from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mobile_sod.cli import options
from mobile_sod.cli.terminal import print_table, working
from mobile_sod.errors import needs_extra
from mobile_sod.support.guard import Guard
from mobile_sod.weights import CHECKPOINT_SUFFIX, locate

if TYPE_CHECKING:
    from mobile_sod.training.state import Record


def train(
    name: Annotated[str, Argument(metavar="NAME", help="pocketsal, mobilesal or ltdnet.")],
    data: options.TrainingData,
    out: Annotated[Path, Option(metavar="DIR", help="For the checkpoint and the curve.")],
    val: options.ValidationData = None,
    recipe: Annotated[
        str | None,
        Option(metavar="NAME", help="By default the model's own, or fine-tune with --init."),
    ] = None,
    init: Annotated[
        str | None, Option(metavar="MODEL", help=f"Start from this. {options.CHECKPOINT_HELP}")
    ] = None,
    backbone: Annotated[
        str | None,
        Option(metavar="MODEL", help="Start from its RGB backbone alone, and not from ImageNet's."),
    ] = None,
    option: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="An ablation, or PocketSal's widths. Repeat for several."),
    ] = None,
    epochs: options.Epochs = None,
    batch_size: options.BatchSize = None,
    learning_rate: Annotated[float | None, Option(min=0, help="In place of the recipe's.")] = None,
    seed: options.Seed = 0,
    device: options.Device = None,
    force: options.Force = False,
    verbose: options.Verbose = False,
) -> None:
    """Train a model. Repeat the command to resume after an interruption."""
    target = out / f"{name.lower()}{CHECKPOINT_SUFFIX}"
    models = [locate(each) for each in (init, backbone) if each]
    guard = Guard([*models, *data, *(val or ())], force=force)
    guard.check_derived(target, out / "curve.json")
    if not (out / "resume.safetensors").exists():
        guard.check_derived(out / "curve.png")
    with working(verbose=verbose) as progress:
        with needs_extra("train", "Training"):
            from mobile_sod.training import run, start

        chosen = start.choose_recipe(name.lower(), recipe, fine_tuning=bool(init)).changed(
            epochs=epochs, batch_size=batch_size, learning_rate=learning_rate
        )
        chosen, variant = start.apply_options(name.lower(), chosen, option or ())
        first = start.starting_point(
            name.lower(), chosen, init=init, seed=seed, options=variant, backbone=backbone
        )
        best = run.train(
            first, run.Job(chosen, data, out, val or (), seed, device), target, progress
        )
    print_outcome(best, target, out)


def print_outcome(best: "Record | None", target: Path, folder: Path) -> None:
    if best is None:  # Under torchrun, the first process speaks for all.
        return
    if best.scores:
        measures = list(next(iter(best.scores.values())))
        print_table(
            ["Validation", *measures],
            (
                [name, *(f"{scores[each]:.4f}" if each in scores else "" for each in measures)]
                for name, scores in best.scores.items()
            ),
        )
    moment = f"step {best.step} (epoch {best.epoch:.3g})"
    print(f"Wrote {target}, from {moment}. The curve is {folder / 'curve.png'}.")
