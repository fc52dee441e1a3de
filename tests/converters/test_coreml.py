"""The Core ML emulator against coremltools' own arithmetic and PyTorch's, and the packages."""

import shutil
import sys
from pathlib import Path

import coremltools as ct
import numpy as np
import pytest
import torch
from coremltools.converters.mil import Builder as mb  # noqa: N813
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from converters.parity.agreement import compare_masks
from mobile_sod.contract import METADATA_KEY, Contract, Extent
from mobile_sod.errors import MobileSodError, Unverifiable
from mobile_sod.runtimes import open_runner
from mobile_sod.runtimes.coreml import read_package
from mobile_sod.runtimes.mil import Evaluator
from tests.converters import tiny

X = torch.randn(1, 4, 7, 6, generator=torch.Generator().manual_seed(0)) * 3
emulator_only = pytest.mark.skipif(sys.platform == "darwin", reason="Core ML itself runs here")


def program(build, *shapes):
    specs = [mb.TensorSpec(shape) for shape in shapes]
    return mb.program(input_specs=specs, opset_version=ct.target.iOS17)(build)


def evaluate(build):
    function = program(build, X.shape).functions["main"]
    (result,) = Evaluator(function, Path("test"))({"x": X}).values()
    assert result.shape == function.outputs[0].shape
    return result


def by_channel(*values):
    return np.array(values, np.float32)


@pytest.mark.parametrize(
    "build",
    [
        lambda x: mb.clip(x=x, alpha=-1.0, beta=2.0),
        lambda x: mb.concat(values=[mb.relu6(x=x), mb.relu(x=x)], axis=1),
        lambda x: mb.linear(x=mb.reshape(x=x, shape=[-1, 4]), weight=X[0, :3, 0, :4].numpy()),
        lambda x: mb.maximum(x=x, y=mb.reduce_mean(x=x, axes=[2, 3], keep_dims=True)),
        lambda x: mb.minimum(x=mb.sub(x=x, y=1.0), y=mb.real_div(x=x, y=2.0)),
        lambda x: mb.pad(x=x, pad=[1, 0, 2, 3], constant_val=5.0),
        lambda x: mb.squeeze(x=mb.reduce_max(x=x, axes=[1], keep_dims=True), axes=[0, 1]),
        lambda x: mb.expand_dims(x=mb.reduce_sum(x=x, axes=[-1, -2]), axes=[2, -1]),
        lambda x: mb.softmax(x=mb.transpose(x=x, perm=[0, 2, 3, 1]), axis=-1),
        lambda x: mb.slice_by_index(
            x=x,
            begin=[0, 1, 2, 1],
            end=[1, 3, 0, 0],
            stride=[1, 1, 1, 2],
            end_mask=[False, False, False, True],
            squeeze_mask=[False, False, True, False],
        ),
    ],
)
def test_operators_match_coremltools_constant_folding(build):
    folded = program(lambda x: build(mb.const(val=X.numpy())), X.shape).functions["main"]
    np.testing.assert_allclose(evaluate(build), folded.outputs[0].val, rtol=1e-5, atol=1e-5)


@given(
    kernel=st.integers(1, 3),
    stride=st.integers(1, 3),
    dilation=st.integers(1, 2),
    groups=st.sampled_from([1, 2, 4]),
    pad=st.lists(st.integers(0, 2), min_size=4, max_size=4),
)
def test_convolution_matches_pytorch(kernel, stride, dilation, groups, pad):
    weight = X[0, :, :kernel, :kernel].expand(4, -1, -1, -1)[:, : 4 // groups].contiguous()
    options = {"strides": [stride] * 2, "dilations": [dilation] * 2, "groups": groups}
    result = evaluate(
        lambda x: mb.conv(x=x, weight=weight.numpy(), pad_type="custom", pad=pad, **options)
    )
    padded = functional.pad(X, pad[2:] + pad[:2])
    expected = functional.conv2d(padded, weight, None, stride, 0, dilation, groups)
    torch.testing.assert_close(result, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("exclude", [False, True])
def test_pooling_matches_pytorch(exclude):
    window = {"kernel_sizes": [3, 3], "strides": [2, 2], "pad_type": "custom", "pad": [1] * 4}
    mean = evaluate(lambda x: mb.avg_pool(x=x, exclude_padding_from_average=exclude, **window))
    torch.testing.assert_close(mean, functional.avg_pool2d(X, 3, 2, 1, False, not exclude))
    peak = evaluate(lambda x: mb.max_pool(x=x, kernel_sizes=[2, 2], pad_type="same"))
    expected = functional.max_pool2d(functional.pad(X, (0, 1, 0, 1), value=-99), 2, 1)
    torch.testing.assert_close(peak, expected)


@pytest.mark.parametrize("corners", [False, True])
def test_upsampling_honours_align_corners(corners):
    factors = {"scale_factor_height": 2, "scale_factor_width": 4}
    result = evaluate(lambda x: mb.upsample_bilinear(x=x, align_corners=corners, **factors))
    expected = functional.interpolate(X, (14, 24), mode="bilinear", align_corners=corners)
    torch.testing.assert_close(result, expected)


def test_interleaving_alternates_channels():
    result = evaluate(lambda x: mb.concat(values=[x, mb.relu(x=x)], axis=-3, interleave=True))
    assert torch.equal(result[:, 0::2], X)
    assert torch.equal(result[:, 1::2], X.relu())


def test_quantization_rounds_and_saturates():
    scales, zeros = by_channel(0.01, 0.02, 0.1, 1), np.array([-128, 0, 5, 100], np.int8)
    grid = {"scale": scales, "zero_point": zeros, "axis": 1}
    result = evaluate(
        lambda x: mb.dequantize(input=mb.quantize(input=x, output_dtype="int8", **grid), **grid)
    )
    expected = torch.fake_quantize_per_channel_affine(
        X, torch.tensor(scales), torch.tensor(zeros).int(), 1, -128, 127
    )
    torch.testing.assert_close(result, expected)


def test_float16_tensors_round_and_overflow():
    result = evaluate(lambda x: mb.mul(x=mb.cast(x=x, dtype="fp16"), y=np.float16(20000)))
    assert result.isinf().any()
    assert torch.equal(result, (X.half().float() * 20000).half().float())


def write_package(path, build, layout):
    def both(image, depth):
        return mb.add(x=build(image), y=depth, name="mask")

    package = ct.convert(
        program(both, (1, 3, 8, 8), (1, 1, 8, 8)),
        inputs=[
            ct.ImageType("image", (1, 3, 8, 8), scale=0.5, bias=[1, 2, 3], color_layout=layout),
            ct.ImageType("depth", (1, 1, 8, 8), color_layout=ct.colorlayout.GRAYSCALE),
        ],
        minimum_deployment_target=ct.target.iOS17,
        skip_model_load=True,
    )
    # For a program written in MIL, coremltools leaves the output an array.
    spec = package.get_spec()
    mask = spec.description.output[0].type.imageType
    mask.CopyFrom(spec.description.input[1].type.imageType)
    package = ct.models.MLModel(spec, weights_dir=package.weights_dir, skip_model_load=True)
    contract = Contract("test", *[Extent(8, 8)] * 3, "image", "uint8", "float", True, "")
    package.user_defined_metadata[METADATA_KEY] = contract.to_json()
    package.save(str(path))
    return path


def first_channel(image):
    return mb.slice_by_index(x=image, begin=[0, 0, 0, 0], end=[1, 1, 8, 8])


@pytest.mark.parametrize(("layout", "level"), [(ct.colorlayout.RGB, 6), (ct.colorlayout.BGR, 101)])
def test_images_are_scaled_ordered_and_clipped(tmp_path, layout, level):
    runner = open_runner(write_package(tmp_path / "a.mlpackage", first_channel, layout))
    image, depth = np.full((8, 8, 3), (10, 50, 200), np.uint8), np.zeros((8, 8), np.uint8)
    depth[0] = 255
    levels = runner.run(image, depth) * 255

    np.testing.assert_allclose(levels[1:], level, rtol=1e-6)
    np.testing.assert_array_equal(levels[0], 255)


@emulator_only
def test_an_unknown_operator_makes_the_file_unverifiable(tmp_path):
    path = write_package(
        tmp_path / "a.mlpackage", lambda image: mb.erf(x=first_channel(image)), ct.colorlayout.RGB
    )
    with pytest.raises(Unverifiable, match="uses erf"):
        open_runner(path)


@pytest.mark.parametrize(("precision", "error"), [("float", 0.004), ("int8", 0.06)])
def test_package_matches_pytorch(lowered, precision, error):
    with tiny.registered():
        runners = open_runner(lowered("checkpoint")), open_runner(lowered("coreml", precision))
    masks = ([runner.run(*picture) for picture in tiny.pictures()] for runner in runners)

    assert runners[1].emulated == (sys.platform != "darwin")
    assert compare_masks(*masks).max_error < error


def test_int8_weights_are_int8_and_no_scale_is_zero(lowered):
    _, function = read_package(lowered("coreml", "int8"))
    weights = [each.weight.op for each in function.operations if each.op_type == "conv"]

    assert [each.op_type for each in weights] == ["constexpr_affine_dequantize"] * 3
    assert all(each.quantized_data.val.dtype == np.int8 for each in weights)
    assert all(np.all(each.scale.val > 0) for each in weights)


def test_a_package_without_its_weights_is_named(lowered, tmp_path):
    path = shutil.copytree(lowered("coreml"), tmp_path / "bare.mlpackage")
    next(path.rglob("weight.bin")).write_bytes(b"")
    with pytest.raises(MobileSodError, match=r"bare\.mlpackage is damaged"):
        open_runner(path)
