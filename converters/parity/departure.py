"""The first layer at which a file that failed parity leaves the float model."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.fx import GraphModule, Node

from converters.graph import NAME, Watched
from converters.inputs import as_tensors
from converters.quantization.grid import Grid
from converters.quantization.simulation import round_weights, simulate_int8
from converters.quantization.sites import find_sites
from converters.rewrites import deployable
from mobile_sod.contract import Format, Precision
from mobile_sod.models.checkpoint import Checkpoint
from mobile_sod.runtimes.runner import Pixels, Runner

# Sound int8 layers, unless they are faint, stay above the first, and float16 ones above the second.
INT8_DB, FLOAT_DB = 10.0, 40.0
# Rounding a layer's output costs 0.3 of a step. Integer means and sums can cost over one.
SOUND_STEPS = 2
CLIPPED_DB = 20.0


@dataclass(frozen=True)
class Departure:
    layer: str
    signal_to_noise_db: float
    sudden: bool
    """Otherwise no layer is below the limit, and this is the noisiest."""
    simulated: bool
    """From the checkpoint's ranges in PyTorch, because the runtime hides the file's own layers."""

    def __str__(self) -> str:
        where = (
            "It first departs at" if self.sudden else "Error builds up gradually, to its worst at"
        )
        how = ", simulated from the checkpoint's ranges" if self.simulated else ""
        return f"{where} {self.layer} (signal to noise {self.signal_to_noise_db:.1f} dB{how})."


@dataclass(frozen=True)
class Stored:
    """One of a file's activations."""

    value: Tensor
    grid: Grid | None

    def like(self, planes: Tensor) -> "Stored":
        """In that shape. A file may hold several pixels in one's channels."""
        pixels = self.value.permute(0, 2, 3, 1).reshape(planes.movedim(1, -1).shape)
        return Stored(pixels.movedim(-1, 1), self.grid)

    def departs_from(self, expected: Tensor) -> bool:
        ratio = _signal_to_noise(expected, self.value)
        if not self.grid:
            return ratio < FLOAT_DB
        # A sound range clips a few outliers. One that clips the signal itself has collapsed.
        kept = expected if ratio < CLIPPED_DB else expected.clamp(*self.grid.range)
        return _noise(kept, self.value) > (SOUND_STEPS * self.grid.scale) ** 2


def first_departure(
    checkpoint: Checkpoint, runner: Runner, image: Pixels, depth: Pixels
) -> Departure | None:
    """None where the file's layers can be neither read nor simulated."""
    precision, inputs = Precision(runner.contract.precision), as_tensors(image, depth)
    module = deployable(checkpoint, precision)
    names = [
        node.meta[NAME]
        for node in sorted(node for site in find_sites(module) for node in site.nodes)
        if node.op != "placeholder"
    ]
    simulated = runner.path.suffix.lower() != Format.LITERT.suffix
    if not simulated:
        if precision is Precision.INT8:
            round_weights(module)
        found, faults = _follow(module, names, inputs, _read_litert(runner.path, image, depth))
        if faults:
            return faults[0]
    elif precision is Precision.INT8 and checkpoint.ranges:
        simulate_int8(module, checkpoint.ranges)
        found = _activations(module, inputs)
    else:
        return None
    expected = _activations(deployable(checkpoint), inputs)
    ratios = {
        name: _signal_to_noise(expected[name], found[name]) for name in names if name in found
    }
    departed = [name for name in ratios if simulated and ratios[name] < INT8_DB]
    layer = departed[0] if departed else min(ratios, key=lambda name: ratios[name])
    return Departure(layer, ratios[layer], bool(departed), simulated)


@torch.no_grad()
def _activations(module: GraphModule, inputs: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
    values = {}

    def keep(node: Node, value: Tensor) -> None:
        if NAME in node.meta:
            values[node.meta[NAME]] = value

    Watched(module, keep).run(*inputs)
    return values


@torch.no_grad()
def _follow(
    module: GraphModule, names: list[str], inputs: tuple[Tensor, Tensor], stored: list[Stored]
) -> tuple[dict[str, Tensor], list[Departure]]:
    """The file's value of each layer, and the layers that it computes wrongly.

    Each layer is given the file's own inputs, so the rounding of earlier ones cannot hide a fault.
    """
    found, faults = {}, []

    def compare(node: Node, value: Tensor) -> None:
        if node.meta.get(NAME) not in names or value.ndim != 4:
            return
        # A file's tensors do not carry module paths, so each layer is paired with its best match.
        if alike := [each.like(value) for each in stored if each.value.numel() == value.numel()]:
            name, best = node.meta[NAME], min(alike, key=lambda each: _noise(value, each.value))
            if best.departs_from(value):
                ratio = _signal_to_noise(value, best.value)
                faults.append(Departure(name, ratio, sudden=True, simulated=False))
            found[name] = value.copy_(best.value).clone()

    Watched(module, compare).run(*inputs)
    return found, faults


def _read_litert(path: Path, image: Pixels, depth: Pixels) -> list[Stored]:
    from ai_edge_litert.interpreter import Interpreter

    from mobile_sod.runtimes.litert import write_levels

    interpreter = Interpreter(
        model_content=path.read_bytes(), experimental_preserve_all_tensors=True
    )
    run = interpreter.get_signature_runner()
    inputs = {
        name: np.empty(end["shape"], end["dtype"]) for name, end in run.get_input_details().items()
    }
    for name, empty in inputs.items():
        write_levels(image if name == "image" else depth, empty)
    run(**inputs)
    stored = []
    for tensor in interpreter.get_tensor_details():
        if len(tensor["shape"]) == 4 and tensor["shape"][0] == 1 and tensor["dtype"] != np.uint8:
            value = interpreter.get_tensor(tensor["index"]).astype(np.float32)
            scale, zero_point = tensor["quantization"]
            planes = torch.from_numpy((value - zero_point) * (scale or 1)).permute(0, 3, 1, 2)
            grid = Grid(scale, zero_point) if scale else None
            stored.append(Stored(planes.nan_to_num(1e6, 1e6, -1e6), grid))
    return stored


def _noise(expected: Tensor, found: Tensor) -> float:
    return float((expected - found).double().square().mean())


def _signal_to_noise(expected: Tensor, found: Tensor) -> float:
    signal = float(expected.double().square().mean())
    return float(10 * np.log10((signal + 1e-9) / (_noise(expected, found) + 1e-15)))
