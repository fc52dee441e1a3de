"""All that a killed training needs in order to go on as if it had not been."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn, optim

from mobile_sod.models.checkpoint import read_tensors, write_tensors
from mobile_sod.training.validation import ScoresBySet


@dataclass(frozen=True)
class Record:
    """One point of the training curve."""

    step: int
    epoch: float
    loss: float
    """The mean since the previous point. At step 0, that over the first few batches."""
    scores: ScoresBySet

    @property
    def merit(self) -> float:
        """What checkpoints are chosen by. With no validation data, the latest wins."""
        return (
            fmean(each["s_measure"] for each in self.scores.values()) if self.scores else self.step
        )


@dataclass
class State:
    settings: dict[str, Any]
    """What the training was asked to do. Only the same request resumes it."""
    step: int = 0
    losses: list[float] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    kept_step: int | None = None
    checkpoint: bytes = b""
    """The file that was kept at that step."""

    def save(self, path: Path, modules: nn.Module, optimizer: optim.Optimizer) -> None:
        tensors = {f"modules/{name}": value for name, value in modules.state_dict().items()}
        for index, moments in optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in moments.items()}
        description = asdict(self)
        content = np.frombuffer(bytearray(description.pop("checkpoint")), np.uint8)
        write_tensors(path, tensors | {"checkpoint": torch.from_numpy(content)}, description)

    def restore(self, path: Path, modules: nn.Module, optimizer: optim.Optimizer) -> None:
        tensors, description = read_tensors(path)
        self.step, self.losses = description["step"], description["losses"]
        self.records = [Record(**record) for record in description["records"]]
        self.kept_step = description["kept_step"]
        self.checkpoint = tensors.pop("checkpoint").numpy().tobytes()
        groups: dict[str, dict[str, Tensor]] = {}
        for key, value in tensors.items():
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = value
        modules.load_state_dict(groups.pop("modules"))
        moments = {int(index): values for index, values in groups.items()}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
        # Fused optimizers walk memory in order, so moments must be laid out as their weights are.
        for parameter, values in optimizer.state.items():
            for name, value in values.items():
                if value.shape == parameter.shape:
                    values[name] = parameter.detach().clone().copy_(value)
