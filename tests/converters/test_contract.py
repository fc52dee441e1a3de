"""What every shipped model promises in every format and precision."""

import sys

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

import mobile_sod
from converters.audit import activation_grids
from converters.quantization.grid import Grid
from mobile_sod.contract import Format, Precision
from mobile_sod.data.samples import bundled_samples
from mobile_sod.models.checkpoint import load_checkpoint
from mobile_sod.models.registry import ARCHITECTURES
from mobile_sod.weights import DEFAULT_FILE
from tests.converters.conftest import CALIBRATED

every_model = pytest.mark.parametrize("model", ARCHITECTURES)
every_calibrated_model = pytest.mark.parametrize("model", CALIBRATED)
every_format = pytest.mark.parametrize("kind", Format)
every_precision = pytest.mark.parametrize("precision", Precision)


@every_precision
@every_format
@every_model
def test_file_matches_its_checkpoint(converted, model, kind, precision):
    folder, report = converted(model)
    name = f"{model}-{precision}{kind.suffix}"
    entry = report[name]
    emulated = kind is Format.COREML and sys.platform != "darwin"

    assert (entry["status"], entry["emulated"]) == ("passed", emulated)
    assert (entry["p50_ms"] is None) == emulated
    if kind is not Format.COREML:
        assert (entry["delegated"], entry["partitions"]) == (entry["operators"], 1)

    exported, original = mobile_sod.load(folder / name), mobile_sod.load(model)
    contract = exported.runner.contract
    assert (contract.model, contract.precision) == (model, precision)
    assert contract.checkpoint == original.runner.contract.checkpoint
    sample = bundled_samples()[0]
    found, expected = (each.predict(sample.photo, sample.depth) for each in (exported, original))
    assert np.abs(found - expected).mean() < (0.03 if precision is Precision.INT8 else 0.002)


@every_precision
@every_calibrated_model
def test_tflite_takes_raw_nhwc_pixels_and_int8_is_integer_throughout(converted, model, precision):
    interpreter = Interpreter(str(converted(model)[0] / f"{model}-{precision}.tflite"))
    ends = [*interpreter.get_input_details(), *interpreter.get_output_details()]
    size = load_checkpoint(model).config.size

    assert [each["name"] for each in ends] == ["image", "depth", "mask"]
    assert [each["shape"].tolist() for each in ends[:2]] == [[1, size, size, 3], [1, size, size, 1]]
    assert {each["dtype"] for each in ends} == {np.int8 if precision == "int8" else np.float32}
    if precision is Precision.INT8:
        assert all(
            np.issubdtype(each["dtype"], np.integer) for each in interpreter.get_tensor_details()
        )


@every_format
@every_calibrated_model
def test_every_format_carries_the_checkpoints_ranges(converted, model, kind):
    written = np.array(activation_grids(converted(model)[0] / f"{model}-int8{kind.suffix}"))
    # Core ML keeps scales in float16.
    tolerance = 1e-3 if kind is Format.COREML else 1e-6
    for name, extent in load_checkpoint(model).ranges.items():
        grid = Grid.covering(*extent)
        same_scale = np.isclose(written[:, 0], grid.scale, rtol=tolerance, atol=0)
        assert grid.zero_point in written[same_scale, 1], name


def test_the_shipped_file_is_the_shipped_checkpoints(converted):
    fresh = converted("pocketsal")[0] / DEFAULT_FILE.name
    assert np.allclose(activation_grids(DEFAULT_FILE), activation_grids(fresh), rtol=1e-5, atol=0)


@pytest.mark.usefixtures("data")
def test_pocketsal_agreement_and_size_on_nlpr(converted):
    for entry in converted("pocketsal")[1].values():
        assert entry["images"] == 100
        if entry["precision"] == "float":
            assert entry["mean_iou"] >= 0.999
        else:
            assert entry["mean_iou"] >= 0.985
            assert abs(entry["score_changes"]["s_measure"]) <= 0.003
            assert entry["size_bytes"] <= 2_000_000
