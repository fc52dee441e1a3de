"""Restating thin layers changes neither the mask nor the int8 ranges that a checkpoint needs."""

import random

import torch
from torch import nn

from converters.graph import aten, calls, capture, freeze
from converters.quantization.calibration import calibrate
from converters.quantization.integer import to_int8
from converters.quantization.sites import find_sites
from converters.rewrites import rewrite
from converters.rewrites.thin_layers import fold_pixels_into_channels, resize_masks_by_axis
from mobile_sod.contract import Extent
from mobile_sod.models.blocks import PIXEL_SCALE, Prediction, upsample

SIZE = Extent(64, 24)


class Branches(nn.Module):
    """Stems of seeded shapes, each with a head of one channel."""

    def __init__(self, count):
        super().__init__()
        dice = random.Random(0)
        self.branches = nn.ModuleList()
        for index in range(count):
            kernel, stride, dilation = (
                dice.choice(each) for each in ([1, 3, 7], [1, 2, 4], [1, 2])
            )
            padding, width = dilation * (kernel // 2), dice.choice([4, 8, 16])
            inputs, bias = (1, 3)[index % 2], index % 3 > 0
            stem = nn.Conv2d(inputs, width, kernel, stride, padding, dilation, bias=bias)
            resize = nn.Upsample((SIZE.height // 2, SIZE.width // 2), mode="bilinear")
            self.branches.append(nn.Sequential(stem, nn.ReLU(), nn.Conv2d(width, 1, 1), resize))

    def forward(self, image, depth):
        inputs = depth * PIXEL_SCALE, image * PIXEL_SCALE
        first, *others = (each(inputs[index % 2]) for index, each in enumerate(self.branches))
        return Prediction((upsample(sum(others, first)),))


def graph():
    torch.manual_seed(0)
    inputs = [torch.randint(256, (1, channels, *SIZE.shape)).float() for channels in (3, 1)]
    return freeze(rewrite(capture(Branches(8), SIZE))), inputs


def test_the_mask_and_the_ranges_needed_stay():
    module, inputs = graph()
    mask, sites = module(*inputs), [site.name for site in find_sites(module)]
    fold_pixels_into_channels(module)
    resize_masks_by_axis(module)

    torch.testing.assert_close(module(*inputs), mask)
    assert [site.name for site in find_sites(module)] == sites
    layers = calls(module, aten.conv2d.default)
    assert sum(node.args[0].target == aten.permute.default for node in layers) > 8
    for node in calls(module, aten.upsample_bilinear2d.vec):
        assert node.meta["val"].shape[1] > 1


def test_folded_weights_round_to_the_same_integers():
    module, inputs = graph()
    ranges, folded = calibrate(module, [inputs]), graph()[0]
    fold_pixels_into_channels(folded)
    difference = to_int8(folded, ranges)(*inputs) - to_int8(module, ranges)(*inputs)
    # PyTorch adds the products in float, so a tie may fall the other way.
    assert difference.count_nonzero() < 0.01 * difference.numel()
