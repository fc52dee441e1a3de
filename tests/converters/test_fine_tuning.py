"""Calibration and fine-tuning bring int8 nearer to float, on a network that trains in moments."""

from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import mobile_sod
from converters.inputs import as_tensors, model_inputs
from converters.quantization.calibration import calibrate, calibrated
from converters.quantization.fine_tuning import Int8Objective, int8_recipe
from converters.quantization.grid import Grid
from converters.quantization.integer import to_int8
from converters.quantization.simulation import RANGE_PACE, Rounding
from converters.rewrites import deployable
from mobile_sod.contract import Precision
from mobile_sod.data.datasets import find_samples
from mobile_sod.models.blocks import PIXEL_SCALE, Prediction
from mobile_sod.models.checkpoint import Checkpoint
from mobile_sod.models.registry import ARCHITECTURES, Architecture, ModelConfig
from tests.scenes import write_data_set

CONFIG = ModelConfig("coarse", 32, depth_optional=False)


class Coarse(nn.Module):
    """One loud weight, on a dead channel, leaves the head's other weights only a few levels.

    Its features are faint, so that a few steps at the recipe's own rate can make up for that.
    """

    def __init__(self, *, pretrained=False):
        super().__init__()
        self.colour, self.hint = nn.Conv2d(3, 8, 1), nn.Conv2d(1, 8, 1, bias=False)
        self.head = nn.Conv2d(8, 1, 1)
        with torch.no_grad():
            for weight in (self.colour.weight, self.hint.weight):
                weight.uniform_(0, 1e-3)
            self.colour.weight[0] = self.hint.weight[0] = self.colour.bias[:] = 0
            self.head.weight.fill_(320)[0, 0] = 25_400  # So 320 rounds to 400.
            self.head.bias.fill_(-2)

    def forward(self, image, depth):
        features = self.colour(image * PIXEL_SCALE) + self.hint(depth * PIXEL_SCALE)
        return Prediction((self.head(features.relu()),))


@pytest.fixture(scope="module")
def start():
    with patch.dict(ARCHITECTURES, coarse=Architecture(Coarse, CONFIG.size, "pocketsal")):
        torch.manual_seed(0)
        yield Checkpoint(CONFIG, Coarse().state_dict())


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    return write_data_set(tmp_path_factory.mktemp("seen"), 16)


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    samples = find_samples(write_data_set(tmp_path_factory.mktemp("unseen"), 8, seed=1000))
    return [as_tensors(*model_inputs(sample, CONFIG)) for sample in samples]


@pytest.fixture(scope="module")
def tuned(start, seen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    start.save(source := folder / "float.safetensors")
    out = folder / "int8.safetensors"
    return Checkpoint.load(
        mobile_sod.quantize(source, data=seen, out=out, steps=60, device="cpu").checkpoint
    )


@torch.no_grad()
def masks(model, inputs):
    return torch.cat([model(*each) for each in inputs])


def in_int8(checkpoint):
    """The graph that each format's converter is given."""
    return to_int8(deployable(checkpoint, Precision.INT8), checkpoint.ranges)


def test_fine_tuning_brings_int8_nearer_to_float_on_unseen_pictures(start, seen, tuned, unseen):
    expected = masks(deployable(start), unseen)
    before, after = (
        (masks(in_int8(each), unseen) - expected).abs().mean().item()
        for each in (calibrated(start, [seen]), tuned)
    )
    assert after < before / 5
    assert torch.equal(masks(deployable(tuned), unseen), expected)


def test_the_checkpoint_holds_the_weights_and_ranges_that_were_learned(start, seen, unseen):
    first = calibrated(start, [seen])
    objective = Int8Objective(first, int8_recipe(first))
    with torch.no_grad():
        for rounding in objective.roundings.values():
            rounding.growth.fill_(-0.5 / RANGE_PACE)
        for weight in objective.student.model.parameters():
            weight.copy_((weight * 0.8).half())  # Kernels are stored in float16.
    learned = masks(objective.predict, unseen)
    assert (masks(in_int8(objective.checkpoint()), unseen) - learned).abs().mean() < 1e-4
    assert (masks(in_int8(first), unseen) - learned).abs().mean() > 1e-2


@given(st.integers(0, 2**32 - 1), st.integers(-128, 127))
def test_the_gradients_of_rounding_are_those_of_torchs_learnable_quantizer(seed, zero_point):
    values, gradient = torch.tensor(np.random.default_rng(seed).normal(0, 20, (2, 200))).float()
    rounding = Rounding(Grid(1 / 8, zero_point), learned=True)
    inputs = values.requires_grad_(), rounding.growth
    # The same grid in uint8, because the backward pass of torch misrounds a negative zero point.
    reference = torch._fake_quantize_learnable_per_tensor_affine(
        values, rounding.scale[None], torch.tensor([zero_point + 128.0]), 0, 255
    )
    found, expected = (
        torch.autograd.grad(each, inputs, gradient) for each in (rounding(values), reference)
    )
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=0.01)


def test_calibrating_again_drops_the_weights_that_were_tuned_to_other_ranges(start, seen, tuned):
    again = calibrated(tuned, [seen])
    assert again.ranges == calibrated(start, [seen]).ranges
    assert tuned.int8_weights
    assert not again.int8_weights


def test_calibration_covers_every_picture_in_any_order(start, unseen):
    module, (image, depth) = deployable(start), unseen[0]
    inputs = [(image * share, depth * share) for share in (0.1, 1, 0.2)]
    alone, among_dark_ones = calibrate(module, inputs[1:2]), calibrate(module, inputs)
    assert among_dark_ones == calibrate(module, inputs[::-1])
    for name, extent in alone.items():
        assert np.ptp(among_dark_ones[name]) > 0.9 * np.ptp(extent), name
