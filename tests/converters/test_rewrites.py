"""A rewrite removes the operators that it is for, and changes neither the mask nor a parameter."""

from collections import Counter

import pytest
import torch
from torch import nn
from torch.nn import functional

from converters.graph import NAME, Deployed, activations, capture, freeze
from converters.quantization.sites import find_sites
from converters.rewrites import rewrite
from converters.rewrites.arithmetic import widen_channel_gates
from mobile_sod.models.blocks import PIXEL_SCALE, ConvNorm, Prediction
from mobile_sod.models.checkpoint import load_checkpoint
from mobile_sod.models.ltdnet import CrossReference
from mobile_sod.models.mobilesal import CompactPyramidRefinement
from mobile_sod.models.registry import ARCHITECTURES
from tests.models.by_hand import unsettled


class Network(nn.Module):
    """Its logits are `body(self, image, depth)`, on inputs of about unit size."""

    def __init__(self, body):
        super().__init__()
        self.body = body
        self.a, self.b = nn.Conv2d(3, 4, 3, padding=1), nn.Conv2d(3, 4, 1, bias=False)
        self.thin, self.grouped = nn.Conv2d(3, 1, 1), nn.Conv2d(3, 3, 1, groups=3)
        self.norm = nn.BatchNorm2d(4)
        self.first, self.second = ConvNorm(3, 4, 3), ConvNorm(4, 4)
        self.refinement = CompactPyramidRefinement(4, attend=True)
        self.reference = CrossReference(4)

    def forward(self, image, depth):
        return Prediction((self.body(self, image * PIXEL_SCALE, depth * PIXEL_SCALE),))


def rewritten(model, size=16):
    """The operators that remain, once the result is seen to be the same."""
    weights = {name: weight.clone() for name, weight in model.state_dict().items()}
    module = rewrite(capture(model, size, any_batch=size == 16))
    inputs = torch.rand(1, 3, size, size) * 255, torch.rand(1, 1, size, size) * 255
    with torch.no_grad():
        torch.testing.assert_close(module(*inputs), Deployed(model)(*inputs), atol=1e-4, rtol=0)
    torch.testing.assert_close(model.state_dict(), weights, atol=0, rtol=0)
    nodes = activations(freeze(module))
    assert len({node.meta[NAME] for node in nodes}) == len(nodes)
    return Counter(getattr(node.target, "__name__", "").split(".")[0] for node in nodes)


def read_twice(net, x, d):
    shared = net.a(x)
    return net.norm(shared + net.b(x)) + shared


def product_read_twice(net, x, d):
    a, b = net.a(x), net.b(x)
    product = a * b
    return (product + net.first(x) * b) * product


CASES = {
    "norms": (lambda net, x, d: net.second(net.first(x)), {"batch_norm": 0, "mul": 0}),
    "norm of a sum": (lambda net, x, d: net.norm(net.a(x) + net.b(x)), {"batch_norm": 0}),
    "norm of three scales": (lambda net, x, d: net.refinement(net.a(x)), {"batch_norm": 0}),
    "norm of a broadcast": (lambda net, x, d: net.norm(net.a(x) + net.thin(x)), {"batch_norm": 1}),
    "norm of a weighted sum": (
        lambda net, x, d: net.norm(torch.add(net.a(x), net.b(x), alpha=2)),
        {"batch_norm": 1},
    ),
    "norm of a term read twice": (read_twice, {"batch_norm": 1}),
    "copies": (lambda net, x, d: net.a(torch.cat([d] * 3, 1)), {"cat": 0, "mul": 0}),
    "not copies": (lambda net, x, d: net.a(torch.cat([d, d, net.thin(x)], 1)), {"cat": 1}),
    "copies in groups": (lambda net, x, d: net.grouped(torch.cat([d] * 3, 1)), {"cat": 1}),
    "cross reference": (
        lambda net, x, d: net.reference(net.a(x), net.b(x)),
        {"mul": 2, "maximum": 0, "conv2d": 5},
    ),
    "hard sigmoid": (lambda net, x, d: functional.hardsigmoid(net.a(x) * 1), {"hardsigmoid": 1}),
    "hard sigmoid of a convolution": (
        lambda net, x, d: functional.hardsigmoid(net.a(x * 9)),
        {"hardsigmoid": 0},
    ),
    "normalised input": (
        lambda net, x, d: net.a(x / torch.tensor([0.5, 2, 3]).view(3, 1, 1)),
        {"div": 0},
    ),
    "product read twice": (product_read_twice, {"mul": 3}),
    "broadcast maximum": (lambda net, x, d: torch.maximum(net.a(x), net.thin(x)), {"maximum": 0}),
}


@pytest.mark.parametrize("case", CASES)
def test_pattern(case):
    torch.manual_seed(0)
    body, expected = CASES[case]
    found = rewritten(unsettled(Network(body)))
    assert {name: found[name] for name in expected} == expected


def test_widened_gates_change_neither_the_mask_nor_the_ranges_needed():
    model = unsettled(Network(CASES["cross reference"][0]))
    module = freeze(rewrite(capture(model, 32)))
    inputs = torch.rand(1, 3, 32, 32) * 255, torch.rand(1, 1, 32, 32) * 255
    mask, sites = module(*inputs), [site.name for site in find_sites(module)]
    widen_channel_gates(module)

    assert sum(node.meta["val"].shape[2:] == (1, 32) for node in activations(module)) == 2
    assert [site.name for site in find_sites(module)] == sites
    torch.testing.assert_close(module(*inputs), mask)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_shipped_model(name):
    found = rewritten(load_checkpoint(name).build(), 352 if name == "studiosal" else 64)
    assert not found["batch_norm"] and not found["maximum"]
