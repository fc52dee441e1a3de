"""The optimizers and learning-rate schedules that recipes name."""

import math
from collections.abc import Callable
from typing import Any

from torch import nn, optim
from torch.optim.lr_scheduler import LambdaLR

from mobile_sod.training.recipe import Recipe

SCHEDULES: dict[str, Callable[[float, float, float], float]] = {
    "linear": lambda progress, epoch, epochs: 1 - progress,
    "poly": lambda progress, epoch, epochs: math.pow(1 - epoch / epochs, 0.9),
    "step": lambda progress, epoch, epochs: math.pow(0.95, epoch // 10),
}
"""The share of the peak rate. `poly` is MobileSal's and `step` is LTDNet's."""


def create_optimizer(module: nn.Module, recipe: Recipe) -> optim.Optimizer:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in module.named_parameters():
        if parameter.requires_grad:
            factor = recipe.backbone_rate_factor if "backbone" in name.split(".") else 1.0
            # AdamW's decay is strong, and would pull biases and batch-norm gains to zero.
            exempt = recipe.optimizer == "adamw" and parameter.ndim <= 1
            groups.setdefault((factor, 0.0 if exempt else recipe.weight_decay), []).append(
                parameter
            )
    settings: list[dict[str, Any]] = [
        {"params": parameters, "lr": recipe.learning_rate * factor, "weight_decay": decay}
        for (factor, decay), parameters in groups.items()
    ]
    kind = {"adam": optim.Adam, "adamw": optim.AdamW}[recipe.optimizer]
    return kind(settings, betas=recipe.betas, fused=True)


def create_schedule(optimizer: optim.Optimizer, recipe: Recipe, first: int, steps: int) -> LambdaLR:
    """From step `first`, where a resumed training begins."""

    def share(step: int) -> float:
        warmth = min(1.0, (step + 1) / (recipe.warm_up_share * steps + 1))
        left = SCHEDULES[recipe.schedule](
            step / steps, step * recipe.epochs // steps, recipe.epochs
        )
        return warmth * (left + (1 - left) * recipe.final_rate_share)

    return LambdaLR(optimizer, lambda taken: share(first + taken))
