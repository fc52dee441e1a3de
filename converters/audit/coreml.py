"""Read a Core ML package. Apple publishes no operator table, so on macOS Core ML is asked."""

import math
import sys
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import coremltools as ct
from coremltools.converters.mil import Function, Operation
from coremltools.converters.mil.mil import types
from coremltools.models.compute_device import MLCPUComputeDevice
from coremltools.models.compute_plan import MLComputePlan

from converters.audit.outline import UINT8_OFFSET, Arithmetic, Operator, Outline, Port, ScaleAndZero
from mobile_sod.contract import METADATA_KEY, Contract
from mobile_sod.runtimes.coreml import ColorSpace, read_package
from mobile_sod.runtimes.mil import is_constant

CONVERSIONS = ("quantize", "dequantize", "cast")
FUSED_CLAMPS = ("relu", "relu6", "clip")
ArrayType = ct.proto.FeatureTypes_pb2.ArrayFeatureType.ArrayDataType


def read(path: Path) -> Outline:
    spec, function = read_package(path)
    metadata = spec.description.metadata.userDefined
    placed: dict[str, bool] = {}
    remarks: list[str] = []
    if sys.platform == "darwin":
        try:
            placed = _ask_compute_plan(path)
        except Exception as error:  # coremltools raises the base class itself.
            remarks.append(f"Core ML gave no compute plan, which needs macOS 14.4: {error}")
    return Outline(
        contract=Contract.from_json(metadata[METADATA_KEY], path)
        if METADATA_KEY in metadata
        else None,
        inputs=_ports(spec.description.input),
        outputs=_ports(spec.description.output),
        operators=operators(function, placed),
        delegate="the Neural Engine or the GPU" if placed else None,
        partitions=sum(off_cpu for off_cpu, _ in groupby(placed.values())) if placed else None,
        grids=grids(function),
        remarks=tuple(remarks),
    )


def _ask_compute_plan(path: Path) -> dict[str, bool]:
    """By the name of its result, whether Core ML would run each operator off the CPU."""
    model = ct.models.MLModel(str(path))  # The compiled copy lasts only as long as this does.
    plan = MLComputePlan.load_from_path(model.get_compiled_model_path())
    return {
        each.outputs[0].name: not isinstance(usage.preferred_compute_device, MLCPUComputeDevice)
        for each in plan.model_structure.program.functions["main"].block.operations
        if (usage := plan.get_compute_device_usage_for_mlprogram_operation(each))
    }


def _ports(features: Iterable[Any]) -> tuple[Port, ...]:
    def port(feature: Any) -> Port:
        image, array = feature.type.imageType, feature.type.multiArrayType
        if feature.type.HasField("imageType"):
            kind = f"{ColorSpace.Name(image.colorSpace)} image"
            return Port(feature.name, kind, (image.height, image.width))
        return Port(feature.name, ArrayType.Name(array.dataType).lower(), tuple(array.shape))

    return tuple(map(port, features))


def operators(function: Function, placed: dict[str, bool]) -> tuple[Operator, ...]:
    return tuple(
        Operator(
            each.op_type,
            _arithmetic(each),
            # The plan leaves out the operators that cost nothing.
            delegated=placed.get(each.outputs[0].name, True) if placed else None,
            summed=_summed(each),
            is_batch_norm=each.op_type == "batch_norm",
        )
        for each in function.operations
        if not is_constant(each)
    )


def _summed(operation: Operation) -> int:
    if operation.op_type != "reduce_sum":
        return 0
    ratio = math.prod(operation.x.shape) // math.prod(operation.outputs[0].shape)
    return int(ratio) if isinstance(ratio, int) or ratio.is_number else 0


def _arithmetic(operation: Operation) -> Arithmetic:
    """Core ML computes in int8 what stands between a dequantize and a quantize."""
    result = operation.outputs[0]
    if operation.op_type in CONVERSIONS or _scales_an_end(operation):
        return Arithmetic.NONE
    if not types.is_float(result.dtype):
        return Arithmetic.NONE
    first = last = operation
    if operation.op_type in FUSED_CLAMPS and _name(operation.x.op) not in (None, "dequantize"):
        first = operation.x.op
    elif len(result.child_ops) == 1 and result.child_ops[0].op_type in FUSED_CLAMPS:
        last = result.child_ops[0]
    between = {*map(_name, _sources(first))} == {"dequantize"} and {
        *map(_name, last.outputs[0].child_ops)
    } == {"quantize"}
    return Arithmetic.QUANTIZED if between else Arithmetic.FLOAT


def _name(operation: Operation | None) -> str | None:
    return operation and operation.op_type


def _sources(operation: Operation) -> Sequence[Operation | None]:
    makers = (variable.op for variable in operation.get_flattened_inputs())
    return [maker for maker in makers if maker is None or not is_constant(maker)]


def _scales_an_end(operation: Operation) -> bool:
    """The last `mul` only turns a probability into an image's grey levels."""
    if operation.op_type != "mul" or len(_sources(operation)) != 1:
        return False
    result = operation.outputs[0]
    if [*map(_name, result.child_ops)] == ["cast"]:
        result = result.child_ops[0].outputs[0]
    return not result.child_ops


def grids(function: Function) -> tuple[ScaleAndZero, ...]:
    return tuple(
        (
            float(each.scale.val),
            (int(each.zero_point.val) if each.zero_point else 0)
            - UINT8_OFFSET * (each.output_dtype.val == "uint8"),
        )
        for each in function.operations
        if each.op_type == "quantize" and not each.scale.shape
    )
