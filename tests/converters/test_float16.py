"""Phone GPUs and the Neural Engine compute in float16, whose largest value is 65504."""

import pytest

from checks.processors import extremes, safe_in_float16
from converters.inputs import model_inputs
from mobile_sod.data.samples import bundled_samples
from mobile_sod.models.checkpoint import load_checkpoint
from mobile_sod.models.registry import ARCHITECTURES
from tests.converters import tiny

every_format = pytest.mark.parametrize("suffix", [".tflite", ".mlpackage"])


@every_format
@pytest.mark.parametrize("model", ARCHITECTURES)
def test_shipped_models_survive_white_black_and_all_near(converted, model, suffix):
    reference = converted(model)[0] / f"{model}-float.tflite"
    photo, _ = model_inputs(bundled_samples()[0], load_checkpoint(model).config)
    verdict = safe_in_float16(reference.with_suffix(suffix), reference, extremes(photo))
    assert verdict.passed, verdict.seen


@pytest.mark.parametrize("kind", ["litert", "coreml"])
@pytest.mark.parametrize(("name", "safe"), [("tidy", True), ("overflowing", False)])
def test_the_check_catches_an_overflowing_sum(lowered, kind, name, safe):
    pictures = extremes(tiny.pictures()[0][0])
    verdict = safe_in_float16(lowered(kind, name=name), lowered("litert", name=name), pictures)
    assert verdict.passed == safe, verdict.seen
