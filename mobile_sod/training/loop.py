"""The one training loop, for every model and for quantization-aware fine-tuning."""

import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean
from typing import cast

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from mobile_sod.errors import MobileSodError
from mobile_sod.training.batches import Batches
from mobile_sod.training.hardware import keep_freed_memory
from mobile_sod.training.loader import load
from mobile_sod.training.objective import Objective
from mobile_sod.training.optimizers import create_optimizer, create_schedule
from mobile_sod.training.state import Record, State
from mobile_sod.training.validation import ScoresBySet

SECONDS_BETWEEN_SAVES = 60
FIRST_BATCHES = 4
Tensors = tuple[Tensor, ...] | list[Tensor]


def fit(
    objective: Objective,
    batches: Batches,
    accelerator: Accelerator,
    state: State,
    state_file: Path,
    validate: Callable[[Objective], ScoresBySet],
    keep: Callable[[Objective, Record], bytes],
    *,
    resuming: bool,
    scores_start: bool,
) -> Iterator[State]:
    """Train, and yield after each step.

    At each point of the curve, `keep` is called if the weights are the best so far. A stage
    that another is to follow keeps its latest, whatever they score.
    """
    keep_freed_memory()
    recipe, steps, device = batches.recipe, len(batches), accelerator.device
    objective.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def follow(old: Tensors, new: Tensors, updates: Tensor | int) -> None:
        horizon = max(1.0, min(state.step / 4, recipe.average_share * steps))
        get_ema_multi_avg_fn(1 - 1 / horizon)(old, new, updates)

    moving = None
    if recipe.average_share:
        moving = AveragedModel(objective, device, multi_avg_fn=follow, use_buffers=True)
    average = cast(Objective, moving.module) if moving else objective
    modules = nn.ModuleList([objective] if average is objective else [objective, average])
    optimizer = create_optimizer(objective, recipe)
    if resuming:
        state.restore(state_file, modules, optimizer)
    if moving:
        moving.n_averaged.fill_(state.step)
    schedule = create_schedule(optimizer, recipe, state.step, steps)
    parallel = accelerator.prepare_model(objective)

    milestones = {
        math.ceil(steps * (n + 1) / recipe.validations) for n in range(recipe.validations)
    }

    def take_stock(loss: float) -> None:
        record = Record(state.step, state.step / batches.steps_per_epoch, loss, validate(average))
        is_best = all(record.merit >= earlier.merit for earlier in state.records)
        if state.step if recipe.final_rate_share else is_best:
            state.checkpoint, state.kept_step = keep(average, record), state.step
        state.records.append(record)
        state.losses.clear()
        state.save(state_file, modules, optimizer)

    if accelerator.is_main_process and not resuming:
        # A checkpoint with no state beside it would be taken for that of a finished training.
        state.save(state_file, modules, optimizer)
    if accelerator.is_main_process and scores_start and not (state.step or state.records):
        take_stock(_first_loss(objective, batches, device))
    saved_at = time.monotonic()
    parallel.train()
    for batch in load(batches, range(state.step, steps), device):
        # For models with dropout, which must draw the same numbers after resuming.
        torch.manual_seed(hash((batches.seed, state.step, accelerator.process_index)))
        loss = parallel(batch.to(device), state.step / steps)
        accelerator.backward(loss)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        state.step += 1
        state.losses.append(loss.item())
        if not math.isfinite(state.losses[-1]):
            raise MobileSodError(
                f"The loss stopped being finite at step {state.step}. Lower the learning rate."
            )
        if moving:
            moving.update_parameters(objective)

        if accelerator.is_main_process and state.step in milestones:
            take_stock(fmean(state.losses))
            parallel.train()
            saved_at = time.monotonic()
        elif accelerator.is_main_process and time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
            state.save(state_file, modules, optimizer)
            saved_at = time.monotonic()
        yield state


@torch.no_grad()
def _first_loss(objective: Objective, batches: Batches, device: torch.device) -> float:
    objective.eval()
    steps = range(min(FIRST_BATCHES, len(batches)))
    return fmean(objective(batches[step].to(device), 0).item() for step in steps)
