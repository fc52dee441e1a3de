"""Lower to a .pte file for XNNPACK or an accelerator: contiguous float32 NCHW in and out."""

from pathlib import Path
from typing import Any

import torch
from executorch.backends.xnnpack.operators import node_visitor
from executorch.backends.xnnpack.partition.config import ALL_PARTITIONER_CONFIGS
from executorch.backends.xnnpack.partition.config.generic_node_configs import (
    CatConfig,
    SigmoidConfig,
    SubConfig,
    UpsampleBilinear2dConfig,
)
from executorch.backends.xnnpack.partition.config.xnnpack_config import ConfigPrecisionType
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from torch.fx import GraphModule

from converters.formats import delegates
from converters.graph import aten, call_before, needed_inputs
from converters.quantization.dynamic import to_dynamic_int8
from converters.quantization.integer import to_int8
from converters.rewrites import deployable
from converters.rewrites.arithmetic import widen_channel_gates
from converters.rewrites.layer_norm import spell_out_layer_norm
from converters.rewrites.resampling import repeat_by_concatenation
from mobile_sod.contract import METADATA_KEY, Delegate, Precision
from mobile_sod.models.checkpoint import Checkpoint


class AlsoInt8:
    """XNNPACK has int8 kernels for these operators. The stock partitioner does not ask for them,
    and so surrounds each with conversions to float and back."""

    def supported_precision_types(self) -> list[ConfigPrecisionType]:
        return [ConfigPrecisionType.FP32, ConfigPrecisionType.STATIC_QUANT]


class Int8Upsample(AlsoInt8, UpsampleBilinear2dConfig): ...


class Int8Sigmoid(AlsoInt8, SigmoidConfig): ...


class SubWithRelu(SubConfig):
    """XNNPACK fuses a ReLU into a subtraction, but the stock partitioner looks only after a sum."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(fused_act=["relu.default"], **settings)


class CatOfCopies(CatConfig):
    """The stock partitioner counts distinct inputs, and so refuses a tensor beside itself."""

    def check_constraints(self, node: Any, ep: Any) -> bool:
        return bool(self.check_common_constraints(node, ep)) and len(node.args[0]) > 1


StockResize: Any = node_visitor._node_visitor_dict["aten.upsample_bilinear2d.vec"]


@node_visitor.register_node_visitor
class QuantizedResize(StockResize):
    """The stock visitor declares its tensors as float32, whatever they hold."""

    def define_node(self, node: Any, xnn_graph: Any, vals_to_ids: Any, debug_handle: int) -> None:
        self.define_nodes_tensor_inputs_outputs(node, xnn_graph, vals_to_ids, convert_to_nhwc=True)
        super().define_node(node, xnn_graph, vals_to_ids, debug_handle)


def _xnnpack() -> XnnpackPartitioner:
    ours = {
        UpsampleBilinear2dConfig: Int8Upsample,
        CatConfig: CatOfCopies,
        SigmoidConfig: Int8Sigmoid,
        SubConfig: SubWithRelu,
    }
    return XnnpackPartitioner([ours.get(config, config) for config in ALL_PARTITIONER_CONFIGS])


PARTITIONERS = {
    Delegate.XNNPACK: _xnnpack,
    Delegate.COREML: delegates.coreml_partitioner,
    Delegate.VULKAN: delegates.vulkan_partitioner,
}


def _interleave_before_rounding(module: GraphModule) -> None:
    """XNNPACK transposes three planes of floats faster than three planes of bytes."""
    image = next(iter(module.graph.nodes))
    for user in list(image.users):
        interleaved = call_before(user, aten._to_copy.default, image)
        interleaved.kwargs = {"memory_format": torch.channels_last}
        user.replace_input_with(image, interleaved)
    module.recompile()


def lower(
    checkpoint: Checkpoint,
    precision: Precision,
    target: Path,
    *,
    delegate: Delegate = Delegate.XNNPACK,
) -> None:
    delegates.require_usable(delegate, precision)
    partitioner = PARTITIONERS[delegate]() if delegate in PARTITIONERS else None
    module = deployable(checkpoint, precision)
    inputs = tuple(needed_inputs(module, checkpoint.image).values())
    if delegate is Delegate.XNNPACK:
        spell_out_layer_norm(module)
        repeat_by_concatenation(module)
    if precision is Precision.INT8 and checkpoint.dynamic_int8:
        module = to_dynamic_int8(module, activations=delegate is Delegate.XNNPACK)
    elif precision is Precision.INT8:
        if delegate is Delegate.XNNPACK:
            widen_channel_gates(module)
        # A new module holds only the weights that the graph still reads, not their float originals.
        module = GraphModule(module, to_int8(module, checkpoint.ranges).graph)
        if delegate is Delegate.XNNPACK:
            _interleave_before_rounding(module)
    if delegate is Delegate.COREML:
        from converters.formats.coreml import fit_weight_scales_to_float16

        fit_weight_scales_to_float16(module)
    methods = {
        METADATA_KEY: checkpoint.contract(precision, "NCHW", depth=len(inputs) > 1).to_json()
    }
    if delegate is Delegate.QUALCOMM:
        program = delegates.lower_for_qualcomm(module, inputs, methods)
    else:
        program = to_edge_transform_and_lower(
            torch.export.export(module, inputs),
            partitioner=[partitioner],
            constant_methods=methods,
            compile_config=EdgeCompileConfig(_check_ir_validity=False),
        )
    target.write_bytes(program.to_executorch().buffer)
