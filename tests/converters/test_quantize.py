import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from converters.graph import Deployed, capture, freeze
from converters.quantization.calibration import calibrate, calibrated
from converters.quantization.grid import Grid
from converters.quantization.integer import to_int8
from converters.quantization.simulation import simulate_int8
from converters.rewrites import rewrite
from mobile_sod.data.samples import bundled_samples
from mobile_sod.models.blocks import ConvNorm, Prediction
from mobile_sod.models.checkpoint import Checkpoint, load_checkpoint
from tests.converters.conftest import CALIBRATED
from tests.scenes import write_data_set


@pytest.mark.parametrize("model", CALIBRATED)
def test_fine_tuning_moves_weights_and_ranges(cli, tmp_path, model):
    shipped = load_checkpoint(model)
    start = replace(shipped, config=replace(shipped.config, size=64), ranges={})
    start.save(tmp_path / "float.safetensors")
    data, out = write_data_set(tmp_path / "set", 16), tmp_path / "tuned.safetensors"

    cli("quantize", tmp_path / "float.safetensors", "--data", data, "--steps", 6, "--out", out)

    tuned, measured = Checkpoint.load(out), calibrated(start, [data]).ranges
    assert tuned.fingerprint == start.fingerprint
    moved = [
        not torch.equal(each, start.weights[name]) for name, each in tuned.int8_weights.items()
    ]
    assert np.mean(moved) > 0.3
    assert tuned.ranges.keys() == measured.keys()
    growth = np.array([np.ptp(tuned.ranges[name]) / np.ptp(measured[name]) for name in measured])
    assert np.mean(np.abs(growth - 1) > 1e-5) > 0.8
    assert np.median(growth) == pytest.approx(1, abs=0.05)


def test_calibration_keeps_the_weights_and_never_writes_over_them(cli, tmp_path):
    photos, out = write_data_set(tmp_path / "set", 3) / "RGB", tmp_path / "quick.safetensors"
    cli("quantize", "pocketsal", "--data", photos, "--calibrate-only", "--out", out)
    shipped, quick = load_checkpoint("pocketsal"), Checkpoint.load(out)
    assert quick.fingerprint == shipped.fingerprint
    assert quick.ranges != shipped.ranges
    assert (
        "also an input" in cli("quantize", out, "--data", photos, "--out", out, fails=True).stderr
    )


def test_calibrating_without_depth_leaves_room_for_depth(tmp_path):
    for sample in bundled_samples():
        shutil.copy(sample.photo, tmp_path)
    shipped = load_checkpoint("pocketsal")
    ranges = calibrated(shipped, [tmp_path]).ranges
    for name in (name for name in ranges if name.startswith("depth_")):
        assert np.ptp(ranges[name]) > np.ptp(shipped.ranges[name]) / 3, name


class Uneven(nn.Module):
    """Channels a hundred times apart in loudness, and an addend that is all but zero."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            ConvNorm(3, 8, 3), ConvNorm(8, 8, 3, groups=8), nn.Conv2d(8, 1, 1)
        )
        self.hint = nn.Conv2d(1, 1, 1, bias=False)
        self.layers[0][1].weight.data = torch.logspace(-1, 1, 8)
        self.hint.weight.data.fill_(1e-7)

    def forward(self, image, depth):
        return Prediction((self.layers(image / 255) + self.hint(depth),))


@torch.no_grad()
def test_rewrites_are_exact_and_ranges_are_ones_that_xnnpack_runs():
    torch.manual_seed(0)
    model, inputs = (
        Uneven().eval(),
        (torch.rand(1, 3, 16, 16) * 255, torch.rand(1, 1, 16, 16) * 255),
    )
    module = freeze(rewrite(capture(model, 16)))
    torch.testing.assert_close(module(*inputs), Deployed(model)(*inputs))
    ranges = calibrate(module, [inputs])
    assert np.ptp(ranges["hint/conv2d"]) > np.ptp(ranges["/add"]) / 1024


@torch.no_grad()
def test_fine_tuning_simulates_the_graph_that_is_exported():
    torch.manual_seed(0)
    model = Uneven().eval()
    inputs = [torch.randint(256, (1, channels, 16, 16)).float() for channels in (3, 1)]
    plain, simulated, exported = (freeze(rewrite(capture(model, 16))) for _ in range(3))
    # Too narrow on purpose, so that int8 is far from float.
    ranges = {name: (low / 2, high / 2) for name, (low, high) in calibrate(plain, [inputs]).items()}
    simulate_int8(simulated, ranges)
    to_int8(exported, ranges)
    assert (simulated(*inputs) - exported(*inputs)).abs().mean() < 1e-4
    assert (plain(*inputs) - exported(*inputs)).abs().mean() > 1e-2


@given(st.floats(-1e4, 1e4), st.floats(0, 1e4))
def test_a_grid_covers_its_range_and_survives_storage(low, span):
    grid = Grid.covering(low, low + span)
    assert -128 <= grid.zero_point <= 127
    assert grid.range[0] - grid.scale <= low
    assert low + span <= grid.range[1] + grid.scale
    assert Grid.covering(*grid.range) == grid
