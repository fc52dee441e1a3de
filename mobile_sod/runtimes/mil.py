"""A small evaluator of MIL, the language of Core ML packages, for machines without Core ML.

Each operator computes in float32, and its result is rounded to the type that the program
declares for it. Apple's hardware may also round inside an operator, which is not emulated.
"""

import math
from collections.abc import Callable, Mapping
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import torch
from coremltools.converters.mil import Function, Operation, Var
from coremltools.converters.mil.mil import types
from torch import Tensor
from torch.nn import functional

from mobile_sod.errors import Unverifiable

Numbers = list[int]
GELU_MODES = {"EXACT": "none", "TANH_APPROXIMATION": "tanh"}
LEVELS = {"int8": (-128, 127), "uint8": (0, 255)}


def _along(value: Tensor, axis: int | None, like: Tensor) -> Tensor:
    """Shape one number for each channel so that it broadcasts."""
    return value if axis is None else value.view(-1, *[1] * (like.ndim - 1 - axis % like.ndim))


def _quantize(
    input: Tensor, scale: Tensor, output_dtype: str, zero_point: Any = 0, axis: int | None = None
) -> Tensor:
    zero = _along(torch.as_tensor(zero_point), axis, input)
    return (input / _along(scale, axis, input)).round_().add_(zero).clamp_(*LEVELS[output_dtype])


def _dequantize(
    input: Tensor, scale: Tensor, zero_point: Any = 0, axis: int | None = None
) -> Tensor:
    zero = _along(torch.as_tensor(zero_point), axis, input)
    return (input - zero).mul_(_along(scale, axis, input))


def _pad(x: Tensor, pad: Numbers, mode: str = "constant", constant_val: Any = 0.0) -> Tensor:
    """MIL lists the last axes' margins first to last, and torch last to first."""
    margins = [side for start in range(len(pad) - 2, -1, -2) for side in pad[start : start + 2]]
    if not any(margins[4:]):  # torch refuses to mirror the batch and the channels, even by 0.
        margins = margins[:4]
    return functional.pad(x, margins, mode, float(constant_val)) if any(pad) else x


def _margins(x: Tensor, window: Numbers, strides: Numbers, pad_type: str, pad: Numbers) -> Numbers:
    if pad_type in ("custom", "valid"):
        return pad if pad_type == "custom" else [0] * 4
    margins: Numbers = []
    for size, extent, stride in zip(x.shape[2:], window, strides, strict=True):
        total = max((math.ceil(size / stride) - 1) * stride + extent - size, 0)
        margins += sorted((total // 2, total - total // 2), reverse=pad_type == "same_lower")
    return margins


def _conv(
    x: Tensor,
    weight: Tensor,
    strides: Numbers,
    pad_type: str,
    pad: Numbers,
    dilations: Numbers,
    groups: int,
    bias: Tensor | None = None,
) -> Tensor:
    window = [(size - 1) * gap + 1 for size, gap in zip(weight.shape[2:], dilations, strict=True)]
    padded = _pad(x, _margins(x, window, strides, pad_type, pad))
    padded = padded.contiguous(memory_format=torch.channels_last)
    return functional.conv2d(padded, weight, bias, strides, 0, dilations, groups)


def _max_pool(
    x: Tensor, kernel_sizes: Numbers, strides: Numbers, pad_type: str, pad: Numbers, ceil_mode: bool
) -> Tensor:
    margins = _margins(x, kernel_sizes, strides, pad_type, pad)
    if ceil_mode:  # The margins are then even, and no window may start in the last one.
        return functional.max_pool2d(x, kernel_sizes, strides, margins[::2], ceil_mode=True)
    return functional.max_pool2d(_pad(x, margins, constant_val=-math.inf), kernel_sizes, strides)


def _avg_pool(
    x: Tensor,
    kernel_sizes: Numbers,
    strides: Numbers,
    pad_type: str,
    pad: Numbers,
    exclude_padding_from_average: bool,
    ceil_mode: bool,
) -> Tensor:
    margins = _margins(x, kernel_sizes, strides, pad_type, pad)

    def pool(values: Tensor) -> Tensor:
        if ceil_mode:
            return functional.avg_pool2d(values, kernel_sizes, strides, margins[::2], True)
        return functional.avg_pool2d(_pad(values, margins), kernel_sizes, strides)

    return pool(x) / pool(torch.ones_like(x)) if exclude_padding_from_average else pool(x)


def _upsample(mode: str) -> Callable[..., Tensor]:
    def resize(
        x: Tensor, scale_factor_height: Any, scale_factor_width: Any, align_corners: Any = None
    ) -> Tensor:
        size = int(x.shape[2] * scale_factor_height), int(x.shape[3] * scale_factor_width)
        result: Tensor = functional.interpolate(x, size, mode=mode, align_corners=align_corners)
        return result

    return resize


def _slice_by_index(
    x: Tensor,
    begin: Numbers,
    end: Numbers,
    stride: Numbers | None = None,
    begin_mask: list[bool] | None = None,
    end_mask: list[bool] | None = None,
    squeeze_mask: list[bool] | None = None,
) -> Tensor:
    def cut(axis: int) -> int | slice:
        start = 0 if begin_mask and begin_mask[axis] else begin[axis]
        stop = None if end_mask and end_mask[axis] else end[axis]
        step = stride[axis] if stride else 1
        return start if squeeze_mask and squeeze_mask[axis] else slice(start, stop, step)

    return x[tuple(map(cut, range(x.ndim)))]


def _batch_norm(
    x: Tensor, mean: Tensor, variance: Tensor, epsilon: Tensor, gamma: Any = None, beta: Any = None
) -> Tensor:
    return functional.batch_norm(x, mean, variance, gamma, beta, eps=float(epsilon))


def _layer_norm(
    x: Tensor, axes: Numbers, epsilon: Tensor, gamma: Any = 1.0, beta: Any = 0.0
) -> Tensor:
    """The squares are held in float16, so one that would overflow on a phone does so here."""
    centred = x - x.mean(axes, keepdim=True)
    variance = centred.square().half().float().mean(axes, keepdim=True)
    shape = [
        size if axis in axes or axis - x.ndim in axes else 1 for axis, size in enumerate(x.shape)
    ]
    gamma, beta = (each.view(shape) if torch.is_tensor(each) else each for each in (gamma, beta))
    result: Tensor = centred * (variance + epsilon).rsqrt() * gamma + beta
    return result


def _cast(x: Tensor, dtype: str) -> Tensor:
    if dtype == "bool":
        return x.bool().float()
    return x if dtype.startswith("fp") else x.trunc()


def _gelu(x: Tensor, mode: str) -> Tensor:
    if mode == "SIGMOID_APPROXIMATION":
        return x * (1.702 * x).sigmoid()
    return functional.gelu(x, approximate=GELU_MODES[mode])


def _concat(values: list[Tensor], axis: int, interleave: bool) -> Tensor:
    if interleave:
        axis %= values[0].ndim
        return torch.stack(values, axis + 1).flatten(axis, axis + 1)
    return torch.cat(values, axis)


# Arguments carry MIL's own names. A call with one that is not named here is refused, not guessed.
OPERATORS: dict[str, Callable[..., Tensor]] = {
    "add": lambda x, y: x + y,
    "avg_pool": _avg_pool,
    "batch_norm": _batch_norm,
    "cast": _cast,
    "clip": lambda x, alpha, beta: x.clamp(alpha, beta),
    "concat": _concat,
    "conv": _conv,
    "dequantize": _dequantize,
    "expand_dims": lambda x, axes: x.reshape(np.expand_dims(x.numpy(), axes).shape),
    "gelu": _gelu,
    "identity": lambda x: x,
    "layer_norm": _layer_norm,
    "leaky_relu": lambda x, alpha: functional.leaky_relu(x, float(alpha)),
    "linear": lambda x, weight, bias=None: functional.linear(x, weight, bias),
    "matmul": lambda x, y, transpose_x, transpose_y: (
        (x.mT if transpose_x else x) @ (y.mT if transpose_y else y)
    ),
    "max_pool": _max_pool,
    "maximum": lambda x, y: torch.maximum(x, y),
    "minimum": lambda x, y: torch.minimum(x, y),
    "mul": lambda x, y: x * y,
    "pad": _pad,
    "quantize": _quantize,
    "real_div": lambda x, y: x / y,
    "reduce_max": lambda x, axes, keep_dims: x.amax(axes, keep_dims),
    "reduce_mean": lambda x, axes, keep_dims: x.mean(axes, keep_dims),
    "reduce_sum": lambda x, axes, keep_dims: x.sum(axes, keep_dims),
    "relu": lambda x: x.relu(),
    "relu6": lambda x: x.clamp(0, 6),
    "reshape": lambda x, shape: x.reshape(shape),
    "sigmoid": lambda x: x.sigmoid(),
    "sigmoid_hard": lambda x, alpha, beta: (x * alpha + beta).clamp(0, 1),
    "silu": lambda x: functional.silu(x),
    "slice_by_index": _slice_by_index,
    "softmax": lambda x, axis: x.softmax(axis),
    "squeeze": lambda x, axes: x.squeeze(axes),
    "sub": lambda x, y: x - y,
    "tanh": lambda x: x.tanh(),
    "thresholded_relu": lambda x, alpha: x * (x >= alpha),
    "transpose": lambda x, perm: x.permute(perm),
    "upsample_bilinear": _upsample("bilinear"),
    "upsample_nearest_neighbor": _upsample("nearest"),
}


def is_constant(operation: Operation) -> bool:
    return bool(operation.op_type == "const" or operation.op_type.startswith("constexpr_"))


def _constant(variable: Var) -> Any:
    """Weights become tensors; sizes, flags and modes plain Python values."""
    stored = variable.op.op_type == "const"
    value = np.asarray(variable.val if stored else variable.op.materialized_val_inference())
    if value.dtype.kind == "f" or value.dtype.name in LEVELS:
        return torch.from_numpy(value.astype(np.float32))
    return value.tolist()


class Evaluator:
    """Runs a function of a MIL program. Tensors of every type are held as float32."""

    def __init__(self, function: Function, source: Path) -> None:
        self._function = function
        self._steps = [each for each in function.operations if not is_constant(each)]
        if lacking := sorted({each.op_type for each in self._steps if not _is_known(each)}):
            raise Unverifiable(
                f"{source} uses {', '.join(lacking)}, which the Core ML emulator lacks. "
                "Run it on macOS."
            )
        sources = {var for step in self._steps for var in step.get_flattened_inputs()}
        self._constants = {
            var.name: _constant(var) for var in sources if var.op and is_constant(var.op)
        }
        self._last_reader = {
            var.name: step for step in self._steps for var in step.get_flattened_inputs()
        } | {var.name: None for var in function.outputs}

    @torch.inference_mode()
    def __call__(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        values = self._constants | dict(inputs)

        def look_up(given: Var | tuple[Var, ...]) -> Any:
            return values[given.name] if isinstance(given, Var) else [*map(look_up, given)]

        for step in self._steps:
            result = OPERATORS[step.op_type](**{k: look_up(v) for k, v in step.inputs.items()})
            (output,) = step.outputs
            values[output.name] = result.half().float() if output.dtype == types.fp16 else result
            for var in step.get_flattened_inputs():
                if self._last_reader[var.name] is step:
                    values.pop(var.name, None)
        return {var.name: values[var.name] for var in self._function.outputs}


def _is_known(operation: Operation) -> bool:
    try:
        signature(OPERATORS[operation.op_type]).bind(**operation.inputs)
    except (KeyError, TypeError):
        return False
    return True
