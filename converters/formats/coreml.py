"""Lower to a Core ML package that takes and gives images. Its float is float16."""

import shutil
from pathlib import Path

import coremltools as ct
import torch
from torch import Tensor, nn
from torch.fx import GraphModule

from converters.graph import calls, needed_inputs, value_of
from converters.quantization.dynamic import to_dynamic_int8
from converters.quantization.grid import HIGHEST
from converters.quantization.integer import notation, to_int8
from converters.rewrites import deployable
from mobile_sod.contract import METADATA_KEY, Precision
from mobile_sod.models.checkpoint import Checkpoint

OLDEST_SYSTEM = ct.target.iOS17
COLOURS = {"image": ct.colorlayout.RGB, "depth": ct.colorlayout.GRAYSCALE}
DESCRIPTIONS = {
    "image": "The upright photo, squashed to this size.",
    "depth": "Nearness stretched over 0..255. All zeros means no depth.",
}
SMALLEST_FLOAT16 = 2.0**-24
# It divides a sum by one input's scale, and checks that the new scales fit float16 but not that
# the values do. Beside a faint branch, such as PocketSal's depth hint, they overflow.
RESCALES_SUMS = "common::distributive_quantized_binary_op_scale_normalization"


class GreyLevels(nn.Module):
    """Core ML writes a grey image's values as they are, so the probability is scaled to 0..255."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, *inputs: Tensor) -> Tensor:
        levels: Tensor = self.module(*inputs) * 255.0
        return levels


def passes() -> ct.PassPipeline:
    pipeline = ct.PassPipeline.DEFAULT
    pipeline.remove_passes([RESCALES_SUMS])
    return pipeline


def fit_weight_scales_to_float16(module: GraphModule) -> None:
    """Float16 has few digits below 6e-5, and rounds the scale of a nearly dead filter to zero.
    Such filters move to a grid that it can hold. The integers of all others stay the same."""
    for node in calls(module, notation.dequantize_per_channel.default):
        integers, scales = (value_of(module, each) for each in node.all_input_nodes[:2])
        rounded = scales.half().float()
        rounded += SMALLEST_FLOAT16 * (scales * HIGHEST > rounded * (HIGHEST + 0.5))
        gain = (scales / rounded).view(-1, *[1] * (integers.ndim - 1))
        integers.copy_((integers * gain).round())
        scales.copy_(rounded)


def lower(checkpoint: Checkpoint, precision: Precision, target: Path) -> None:
    module = deployable(checkpoint, precision)
    inputs = needed_inputs(module, checkpoint.image)
    if precision is Precision.INT8 and checkpoint.dynamic_int8:
        module = to_dynamic_int8(module, activations=False)  # Core ML has no dynamic grids.
    elif precision is Precision.INT8:
        to_int8(module, checkpoint.ranges)
    fit_weight_scales_to_float16(module)
    program = torch.export.export(GreyLevels(module).eval(), tuple(inputs.values()))
    package = ct.convert(
        program.run_decompositions({}),
        inputs=[
            ct.ImageType(name, each.shape, color_layout=COLOURS[name])
            for name, each in inputs.items()
        ],
        outputs=[ct.ImageType("mask", color_layout=ct.colorlayout.GRAYSCALE)],
        minimum_deployment_target=OLDEST_SYSTEM,
        compute_precision=ct.precision.FLOAT16,
        pass_pipeline=passes(),
        skip_model_load=True,
    )
    package.short_description = "Finds the salient object in a photo and its depth."
    for name in inputs:
        package.input_description[name] = DESCRIPTIONS[name]
    package.output_description["mask"] = "The probability of the object, times 255."
    contract = checkpoint.contract(precision, "image", "uint8", depth="depth" in inputs)
    package.user_defined_metadata[METADATA_KEY] = contract.to_json()
    package.save(str(target))
    # coremltools leaves a debugging aid beside the model, and the model readable by its owner only.
    (target / "executorch_debug_handle_mapping.json").unlink(missing_ok=True)
    shutil.copymode(target / "Manifest.json", next(target.rglob("*.mlmodel")))
