"""Quantization-aware training: an objective for the same loop that trains float models."""

from dataclasses import replace
from pathlib import Path

from torch import Tensor
from torch.fx import GraphModule
from torch.nn import functional

from converters.graph import capture, freeze
from converters.quantization.calibration import CALIBRATION_PICTURES, calibrated
from converters.quantization.simulation import simulate_int8
from converters.quantization.sites import runnable_ranges
from converters.rewrites import deployable, rewrite
from mobile_sod.data.samples import equal_shares
from mobile_sod.errors import MobileSodError
from mobile_sod.models.checkpoint import Checkpoint, stored_weights
from mobile_sod.models.packing import rounded
from mobile_sod.support.guard import Guard
from mobile_sod.support.progress import Progress
from mobile_sod.training.batches import Batch
from mobile_sod.training.job import Job, description_of
from mobile_sod.training.objective import Objective
from mobile_sod.training.recipe import Augmentation, Recipe
from mobile_sod.training.recipes import ANY_PHOTO_ANY_DEPTH
from mobile_sod.training.run import Training, train

RANGES_FREEZE_AT = 0.7
ROUNDING = {"rounded": "large kernels, to int8"}


def int8_recipe(checkpoint: Checkpoint) -> Recipe:
    any_depth = checkpoint.config.depth_optional
    return Recipe(
        epochs=0,
        steps=800,
        batch_size=8,
        optimizer="adam",
        learning_rate=5e-6,
        warm_up_share=0.05,
        losses=(),
        least_folder_share=0.12,
        augmentation=ANY_PHOTO_ANY_DEPTH if any_depth else Augmentation(zoom=(1.0, 1.15)),
        validations=1,
    )


def _graph(checkpoint: Checkpoint) -> GraphModule:
    module = rewrite(capture(checkpoint.build(), checkpoint.config.size, any_batch=True))
    # A new module leaves out the side outputs' layers, which would get no gradient.
    return GraphModule(module, module.graph)


class Int8Objective(Objective):
    """The model, rounding as its int8 files will, learns to give its own float masks.

    Batch norm is folded with its statistics fixed, as it is in the files.
    """

    def __init__(self, start: Checkpoint, recipe: Recipe) -> None:
        super().__init__()
        self.start = start
        self.student, self.teacher = _graph(start), freeze(_graph(start))
        self.roundings = simulate_int8(self.student, start.ranges)

    def forward(self, batch: Batch, progress: float) -> Tensor:
        for rounding in self.roundings.values():
            rounding.frozen = progress >= RANGES_FREEZE_AT
        masks = (model(batch.image, batch.depth) for model in (self.student, self.teacher))
        return functional.mse_loss(*masks)

    def predict(self, image: Tensor, depth: Tensor) -> Tensor:
        mask: Tensor = self.student(image, depth)
        return mask

    def checkpoint(self) -> Checkpoint:
        tuned = {
            name.removeprefix("model."): each for name, each in stored_weights(self.student).items()
        }
        ranges = {name: rounding.grid.range for name, rounding in self.roundings.items()}
        return replace(
            self.start,
            ranges=runnable_ranges(deployable(self.start), ranges),
            int8_weights={name: each for name, each in tuned.items() if name in self.start.weights},
        )


def calibrate(checkpoint: Checkpoint, job: Job, target: Path, progress: Progress) -> Training:
    """Only measure the ranges."""
    _calibrated_for(target, checkpoint, job, progress).save(target)
    return Training(target, tuple(each.summary for each in job.sets[0]))


def round_kernels(checkpoint: Checkpoint, target: Path, guard: Guard) -> Training:
    """All that dynamic int8 needs. The checkpoint halves, and holds the int8 files' weights."""
    _require_replaceable(target, guard)
    history = (*checkpoint.history, ROUNDING)
    replace(checkpoint, weights=rounded(checkpoint.weights), history=history).save(target)
    return Training(target, ())


def fine_tune(checkpoint: Checkpoint, job: Job, target: Path, progress: Progress) -> Training:
    """Calibrate on the job's training data, then tune the weights and the ranges together."""
    start = _calibrated_for(target, checkpoint, job, progress)
    return train(start, job, target, progress, Int8Objective, replaces_target=True)


def _calibrated_for(
    target: Path, checkpoint: Checkpoint, job: Job, progress: Progress
) -> Checkpoint:
    _require_replaceable(target, job.guard)
    samples = equal_shares(job.sets[0], CALIBRATION_PICTURES)
    return calibrated(checkpoint, job.data, progress, samples=samples)


def _require_replaceable(target: Path, guard: Guard) -> None:
    """`target` may replace an earlier result of `quantize`, but not one of `train`."""
    guard.check_named(target)
    guard.check_derived(target)
    earlier = description_of(target)
    is_ours = earlier.get("ranges") or earlier.get("history", [])[-1:] == [ROUNDING]
    if target.exists() and not (guard.force or is_ours):
        raise MobileSodError(
            f"{target} is a checkpoint that `quantize` did not write. "
            "Choose another --out, or add --force to replace it."
        )
