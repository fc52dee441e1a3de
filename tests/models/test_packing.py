"""A transformer's checkpoint at one byte a weight."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mobile_sod.models.packing import pack, rounded, unpack


def weights(seed, magnitude):
    random = torch.Generator().manual_seed(seed)
    large = torch.randn(100, 300, generator=random) * magnitude
    large[0] = 0
    return {"large.weight": large.half(), "small.weight": large[:9].half(), "table": large.half()}


@given(st.integers(0, 1000), st.sampled_from([1e-2, 1.0, 1e3]))
def test_rounded_kernels_are_stored_in_bytes_without_loss(seed, magnitude):
    original = weights(seed, magnitude)
    near = rounded(original)
    step = original["large.weight"].float().abs().amax(1, keepdim=True) / 127
    assert ((near["large.weight"].float() - original["large.weight"]).abs() <= 0.6 * step).all()

    packed = pack(near)
    assert [name for name in packed if packed[name].dtype == torch.int8] == ["large.weight"]
    torch.testing.assert_close(unpack(packed), near, atol=0, rtol=0)


def test_packing_never_rounds():
    torch.testing.assert_close(pack(weights(0, 1)), weights(0, 1), atol=0, rtol=0)


def test_scales_that_do_not_fit_are_refused():
    packed = pack(rounded(weights(0, 1))) | {"scales/large.weight": torch.ones(1)}
    with pytest.raises(ValueError, match="do not fit"):
        unpack(packed)
