"""Every operator of the Core ML emulator, against a value that was got another way.

That is coremltools' constant folding where it has any, and else the documented formula in NumPy.
"""

import math
from pathlib import Path

import coremltools as ct
import numpy as np
import pytest
import torch
from coremltools.converters.mil import Builder as mb  # noqa: N813
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit

from mobile_sod.runtimes.mil import OPERATORS, Evaluator


def numbers(*shape):
    return np.random.default_rng(shape).normal(0, 3, shape).astype(np.float32)


X = numbers(2, 4, 7, 6)
X[0, 0, 0, :4] = 0, 1.5, 2.5, -0.5  # On the thresholds, and half way between integers.
CHANNELS = numbers(4, 4)
ALONG_ROWS = {"scale": np.float32([0.5, 0.01, 1, 0.1, 0.2, 0.03, 2]), "axis": -2}
UNSIGNED = {"scale": 0.03, "zero_point": np.uint8(100)}
SLICE = {"begin": [1, 1, -5, 1], "end": [0, 3, -1, 0], "stride": [1, 1, 3, 2]}


def function_of(build):
    specs = [mb.TensorSpec(X.shape)]
    return mb.program(input_specs=specs, opset_version=ct.target.iOS17)(build).functions["main"]


def emulated(build, x=X):
    function = function_of(build)
    (result,) = Evaluator(function, Path("test"))({"x": torch.tensor(x)}).values()
    assert result.shape == function.outputs[0].shape
    return result.numpy()


def call(name, **arguments):
    return lambda x: getattr(mb, name)(x=x, **arguments)


def assert_close(found, expected, tolerance=2e-5):
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)


FOLDED = [
    *((name, {}) for name in ("identity", "relu", "relu6", "sigmoid", "tanh")),
    *(
        (name, {"y": numbers(4, 1, 6)})
        for name in ("add", "sub", "mul", "real_div", "maximum", "minimum")
    ),
    *(
        (f"reduce_{name}", {"axes": [1, -1], "keep_dims": keep})
        for name in ("max", "mean", "sum")
        for keep in (False, True)
    ),
    *(("cast", {"dtype": name}) for name in ("fp16", "int32", "bool")),
    *(("gelu", {"mode": m}) for m in ("EXACT", "TANH_APPROXIMATION", "SIGMOID_APPROXIMATION")),
    ("clip", {"alpha": -1.0, "beta": 2.0}),
    ("leaky_relu", {"alpha": 0.3}),
    ("sigmoid_hard", {"alpha": 0.3, "beta": 0.4}),
    ("thresholded_relu", {"alpha": 1.5}),
    ("thresholded_relu", {"alpha": -0.5}),
    ("softmax", {"axis": 1}),
    ("layer_norm", {"axes": [2, 3]}),
    ("layer_norm", {"axes": [-1], "gamma": numbers(6), "beta": -numbers(6), "epsilon": 2.0}),
    ("layer_norm", {"axes": [1], "gamma": CHANNELS[0]}),
    ("layer_norm", {"axes": [1, 3], "gamma": abs(numbers(4, 6)), "beta": numbers(4, 6)}),
    ("linear", {"weight": numbers(5, 6), "bias": numbers(5)}),
    ("matmul", {"y": numbers(6, 6)}),
    ("matmul", {"y": numbers(4, 6, 6), "transpose_y": True}),
    ("matmul", {"y": numbers(2, 1, 7, 7), "transpose_x": True}),
    ("matmul", {"y": numbers(7, 7), "transpose_x": True, "transpose_y": True}),
    ("pad", {"pad": [1, 0, 2, 3, 0, 1], "constant_val": 5.0}),
    *(
        ("pad", {"pad": [*whole, 1, 0, 2, 3], "mode": mode})
        for mode in ("reflect", "replicate")
        for whole in ([], [0, 0, 0, 0])  # PyTorch's padding layers arrive with every axis listed.
    ),
    ("expand_dims", {"axes": [1, -1]}),
    ("reshape", {"shape": [3, -1, 2]}),
    ("transpose", {"perm": [0, 2, -1, 1]}),
    ("slice_by_index", SLICE | {"end_mask": [True, False, False, True]}),
    (
        "slice_by_index",
        SLICE
        | {
            "begin_mask": [False, True, False, False],
            "end_mask": [False, False, False, True],
            "squeeze_mask": [True, False, False, False],
        },
    ),
]
CHAINS = {
    "concat": lambda x: mb.concat(values=[x, mb.relu(x=x)], axis=-2),
    "squeeze": lambda x: mb.squeeze(x=mb.reshape(x=x, shape=[1, 8, 1, 42, 1]), axes=[0, -1]),
    "quantize": lambda x: mb.quantize(input=x, output_dtype="int8", **ALONG_ROWS),
    "dequantize": lambda x: mb.dequantize(
        input=mb.quantize(input=x, output_dtype="uint8", **UNSIGNED), **UNSIGNED
    ),
}
BY_FORMULA = {
    "avg_pool",
    "batch_norm",
    "conv",
    "max_pool",
    "silu",
    "upsample_bilinear",
    "upsample_nearest_neighbor",
}


def test_no_operator_goes_unchecked():
    assert {name for name, _ in FOLDED} | CHAINS.keys() | BY_FORMULA == OPERATORS.keys()


def folded(build):
    # A copy, because coremltools folds some operators in place.
    (output,) = function_of(lambda x: build(mb.const(val=X.copy()))).outputs
    is_deferred = output.op.op_type == "dequantize"
    return output.op.materialized_val_inference() if is_deferred else output.val


@pytest.mark.parametrize(("name", "arguments"), FOLDED)
def test_an_operator_gives_what_coremltools_folds_it_to(name, arguments):
    build = call(name, **arguments)
    # The emulator's layer norm holds its squares in float16.
    assert_close(emulated(build), folded(build), 1e-3 if name == "layer_norm" else 2e-5)


@pytest.mark.parametrize("name", CHAINS)
def test_a_chain_gives_what_coremltools_folds_it_to(name):
    assert_close(emulated(CHAINS[name]), folded(CHAINS[name]))


def test_a_layer_norm_whose_squares_pass_float16_goes_wrong_as_on_a_phone():
    build = call("layer_norm", axes=[1, 2, 3])
    assert emulated(build, X * 10).std() == pytest.approx(1, abs=1e-3)
    assert not emulated(build, X * 100).any()


def test_silu():
    assert_close(emulated(call("silu")), X * expit(X))


@pytest.mark.parametrize("affine", [False, True])
def test_batch_norm(affine):
    mean, variance, gamma, beta = abs(CHANNELS)
    more = {"gamma": gamma, "beta": beta} if affine else {}
    expected = (np.moveaxis(X, 1, -1) - mean) / np.sqrt(variance + 0.5)
    expected = expected * gamma + beta if affine else expected
    found = emulated(call("batch_norm", mean=mean, variance=variance, epsilon=0.5, **more))
    assert_close(np.moveaxis(found, 1, -1), expected)


def test_nearest_upsampling_repeats_each_pixel():
    build = call("upsample_nearest_neighbor", scale_factor_height=2, scale_factor_width=3)
    assert np.array_equal(emulated(build), X.repeat(2, 2).repeat(3, 3))


@pytest.mark.parametrize("factors", [(2, 4), (1.5, 0.5)])
@pytest.mark.parametrize("corners", [False, True])
def test_bilinear_upsampling_samples_the_documented_grid(factors, corners):
    def resized(line, factor):
        old, new = len(line), int(len(line) * factor)
        centres = (np.arange(new) + 0.5) * old / new - 0.5
        return np.interp(np.linspace(0, old - 1, new) if corners else centres, range(old), line)

    expected = np.apply_along_axis(resized, 2, X, factors[0])
    expected = np.apply_along_axis(resized, 3, expected, factors[1])
    scales = dict(zip(("scale_factor_height", "scale_factor_width"), factors, strict=True))
    assert_close(emulated(call("upsample_bilinear", align_corners=corners, **scales)), expected)


def pairs(low, high):
    return st.lists(st.integers(low, high), min_size=2, max_size=2)


def windows(extents, strides, pad_type, pad=None):
    """(batch, channels, rows, columns, *extents), with NaN where a window is past the edge."""
    margins = np.reshape(pad or [0] * 4, (2, 2))
    if pad_type.startswith("same"):
        for axis, size in enumerate(X.shape[2:]):
            # As many windows as strides fit, and the odd row at the end, or for `lower` the start.
            last_start = (size - 1) // strides[axis] * strides[axis]
            total = max(0, last_start + extents[axis] - size)
            before = (total + (pad_type == "same_lower")) // 2
            margins[axis] = before, total - before
    padded = np.pad(X, [(0, 0), (0, 0), *margins], constant_values=np.nan)
    return sliding_window_view(padded, extents, (2, 3))[:, :, :: strides[0], :: strides[1]]


PADDINGS = st.sampled_from(
    [
        *({"pad_type": name} for name in ("valid", "same", "same_lower")),
        *({"pad_type": "custom", "pad": pad} for pad in ([1, 0, 0, 1], [0, 1, 1, 1])),
    ]
)


@given(pairs(1, 3), pairs(1, 3), pairs(1, 2), st.sampled_from([1, 2, 4]), PADDINGS)
def test_convolution(kernel, strides, dilations, groups, padding):
    weight, bias = numbers(8, 4 // groups, *kernel), numbers(8)
    extents = [(size - 1) * gap + 1 for size, gap in zip(kernel, dilations, strict=True)]
    taps = np.nan_to_num(windows(extents, strides, **padding))
    taps = taps[..., :: dilations[0], :: dilations[1]]
    by_group = zip(np.split(taps, groups, 1), np.split(weight, groups), strict=True)
    expected = np.concatenate([np.einsum("nchwij,ocij->nohw", *each) for each in by_group], 1)
    options = {"strides": strides, "dilations": dilations, "groups": groups, **padding}
    found = emulated(call("conv", weight=weight, bias=bias, **options))
    assert_close(found, expected + bias[:, None, None], 1e-4)


@given(pairs(2, 3), pairs(1, 3), PADDINGS)
def test_pooling(kernel, strides, padding):
    taps = windows(kernel, strides, **padding)
    options = {"kernel_sizes": kernel, "strides": strides, **padding}
    assert_close(emulated(call("max_pool", **options)), np.nanmax(taps, (4, 5)))
    assert_close(emulated(call("avg_pool", **options)), np.nansum(taps, (4, 5)) / math.prod(kernel))
    excluding = call("avg_pool", exclude_padding_from_average=True, **options)
    assert_close(emulated(excluding), np.nanmean(taps, (4, 5)))


@given(pairs(2, 3), pairs(1, 3), pairs(0, 1), st.booleans())
@example([2, 2], [2, 2], [1, 1], True)
def test_pooling_that_rounds_its_size_up_is_pytorchs_as_documented(kernel, strides, pad, exclude):
    # With gaps between the windows, coremltools declares another shape than PyTorch gives.
    strides = np.minimum(strides, kernel).tolist()
    options = {"kernel_sizes": kernel, "strides": strides, "ceil_mode": True}
    options |= {"pad_type": "custom", "pad": np.repeat(pad, 2).tolist()}
    window = torch.tensor(X), kernel, strides, pad
    peaks = torch.nn.functional.max_pool2d(*window, ceil_mode=True)
    assert_close(emulated(call("max_pool", **options)), peaks)
    means = torch.nn.functional.avg_pool2d(*window, True, not exclude)
    assert_close(emulated(call("avg_pool", exclude_padding_from_average=exclude, **options)), means)
