"""Scores during training, at the model's input size."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean

import numpy as np
import torch
from torch.nn import functional

from mobile_sod.evaluation.scores import s_measure, without_void
from mobile_sod.training.batches import stack_scenes
from mobile_sod.training.objective import Objective
from mobile_sod.training.store import VOID, SceneStore

BATCH = 8
ScoresBySet = dict[str, dict[str, float]]
"""By data set, then by measure."""


@torch.no_grad()
def validate(
    objective: Objective,
    stores: Mapping[str, SceneStore],
    device: torch.device,
    *,
    depth_optional: bool,
) -> ScoresBySet:
    """A model for which depth is optional is scored both with and without it."""
    objective.eval()
    scores = {}
    for name, store in stores.items():
        scores[name] = _score(objective, store, device, with_depth=True)
        if depth_optional and store.has_depth:
            scores[f"{name}, no depth"] = _score(objective, store, device, with_depth=False)
    return scores


def _score(
    objective: Objective, store: SceneStore, device: torch.device, *, with_depth: bool
) -> dict[str, float]:
    values: dict[str, list[float]] = defaultdict(list, s_measure=[])
    for start in range(0, len(store), BATCH):
        scenes = [store[index] for index in range(start, min(start + BATCH, len(store)))]
        image, depth, _ = (part.to(device) for part in stack_scenes(scenes))
        maps = objective.predict(image, depth * with_depth)
        maps = functional.interpolate(maps, store.size, mode="bilinear")
        for found, (_, _, mask) in zip((maps * 255).round().byte().cpu(), scenes, strict=True):
            levels, void = found[0].numpy(), mask == VOID
            values["s_measure"].append(s_measure(without_void(levels, void), mask > VOID))
            errors = abs(levels.astype(np.int16) - mask)[~void]
            values["mae"].append(float(errors.sum()) / 255 / max(1, errors.size))
        if with_depth:
            for measure, each in objective.other_scores(image, depth).items():
                values[measure] += each.tolist()
    return {measure: fmean(each) for measure, each in values.items()}
