"""Layers that other libraries' networks have, and ones that a converter cannot write."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from converters.audit import audit
from converters.graph import Deployed, capture
from converters.inputs import as_tensors
from converters.lowering import Export, lower
from converters.quantization.calibration import calibrate
from converters.quantization.integer import to_int8
from converters.rewrites import deployable
from mobile_sod.contract import Format, Precision
from mobile_sod.errors import MobileSodError
from mobile_sod.models.blocks import Prediction
from mobile_sod.models.checkpoint import Checkpoint
from mobile_sod.models.registry import ARCHITECTURES, Architecture, ModelConfig
from mobile_sod.runtimes import open_runner
from tests.converters.tiny import SIZE, pictures


class Network(nn.Module):
    """It normalises as libraries' users do, and never reads depth."""

    def __init__(self, body, width=8):
        super().__init__()
        self.stem, self.head = nn.Conv2d(3, 8, 3, stride=2, padding=1), nn.Conv2d(width, 1, 1)
        self.body = body
        self.register_buffer("mean", torch.tensor([120.0, 110, 100]).view(1, 3, 1, 1))

    def forward(self, image, depth):
        features = self.stem((image - self.mean) / (self.mean / 8))
        return Prediction((self.head(self.body(features)),))


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


class Assorted(nn.Module):
    def __init__(self):
        super().__init__()
        self.wide = nn.Conv2d(8, 8, 1)
        self.wide.weight.data *= 3
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 8, 1), nn.Hardsigmoid())
        self.coarse = nn.Sequential(
            *(nn.Conv2d(8, 8, 1), nn.ReLU(True), nn.MaxPool2d(3, 2, 1)),
            *(nn.Conv2d(8, 8, 3, padding=2, dilation=2), nn.SiLU(True)),
            *(nn.Dropout(), nn.Upsample(scale_factor=2)),
        )

    def forward(self, features):
        features = functional.hardswish(self.wide(functional.hardswish(features)), inplace=True)
        return torch.cat([features * self.gate(features), self.coarse(features)], 1)


@pytest.fixture
def checkpoint_of():
    def build(body, width=8):
        torch.manual_seed(0)
        model = Network(body(), width)
        ARCHITECTURES["own"] = Architecture(lambda pretrained: Network(body(), width), SIZE)
        plain = Checkpoint(ModelConfig("own", SIZE), model.state_dict())
        inputs = [as_tensors(*each) for each in pictures()]
        return replace(plain, ranges=calibrate(deployable(plain), inputs))

    with patch.dict(ARCHITECTURES):
        yield build


@pytest.mark.parametrize("precision", Precision)
@pytest.mark.parametrize("kind", Format)
def test_common_layers_stay_in_one_piece(checkpoint_of, tmp_path, kind, precision):
    checkpoint, export = checkpoint_of(Assorted, 16), Export(kind, precision)
    lower(checkpoint, export, path := tmp_path / export.file_name("own"))

    picture = pictures(5)[-1]
    with torch.no_grad():
        expected = Deployed(checkpoint.build())(*as_tensors(*picture))[0, 0].numpy()
    assert expected.std() > 0.05
    runner = open_runner(path)
    assert runner.contract.depth is None
    error = np.abs(runner.run(*picture) - expected).mean()
    assert error < (0.006 if precision is Precision.INT8 else 0.002)
    if kind is not Format.COREML:
        found = audit(path)
        assert (found.partitions, found.delegated) == (1, found.total)


@pytest.mark.parametrize(
    "parts",
    [
        lambda x: [x.sigmoid(), x],
        lambda x: [x, functional.max_pool2d(x.sigmoid(), 3, 1, 1)],
        lambda x: [torch.cat([x[:, :4].sigmoid(), x[:, 4:].sigmoid()], 1), x],
    ],
)
@torch.no_grad()
def test_a_sigmoid_does_not_clip_the_features_beside_it(checkpoint_of, parts):
    checkpoint = checkpoint_of(lambda: Function(lambda x: torch.cat(parts(x), 1)), 16)
    inputs = as_tensors(*pictures(5)[-1])
    found = to_int8(deployable(checkpoint), checkpoint.ranges)(*inputs)
    assert (found - Deployed(checkpoint.build())(*inputs)).abs().mean() < 0.01


@pytest.mark.parametrize("kind", [Format.LITERT, Format.COREML])
def test_a_layer_that_cannot_go_is_named_with_what_to_use(checkpoint_of, tmp_path, kind):
    checkpoint = checkpoint_of(lambda: Function(lambda x: x.kthvalue(3, 1, keepdim=True)[0] + x))
    with pytest.raises(MobileSodError, match="'body' uses kthvalue: use a maximum or a mean"):
        lower(checkpoint, Export(kind, Precision.FLOAT), tmp_path / f"own{kind.suffix}")


def test_a_branch_on_the_pictures_values_is_named():
    class Moody(nn.Module):
        def forward(self, features):
            return features if features.mean() > 0 else -features

    with pytest.raises(MobileSodError, match=r"`return features if .*` \(test_own_layers.py, line"):
        capture(Network(Moody()), SIZE)
