from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks import baseline
from converters.audit import audit
from converters.inputs import as_tensors, model_inputs
from mobile_sod.contract import Format
from mobile_sod.data.samples import bundled_samples
from mobile_sod.runtimes import open_runner


@pytest.mark.parametrize("kind", ["litert", "executorch"])
@pytest.mark.parametrize(("precision", "tolerance"), [("float", 1e-5), ("int8", 0.01)])
def test_a_stock_file_computes_its_network(tiny, kind, precision, tolerance):
    inputs = model_inputs(bundled_samples()[0], tiny.checkpoint.config)
    with tiny.registered(), torch.no_grad():
        expected = tiny.checkpoint.build()(*as_tensors(*inputs)).logits[0].sigmoid()[0, 0].numpy()
    runner = open_runner(tiny.stock(kind, precision))
    error = np.abs(runner.run(*inputs) - expected).mean()
    assert expected.std() > 3 * tolerance
    assert error < tolerance
    assert (error > 1e-5) == (runner.contract.precision == "int8")


def test_stock_core_ml_packages_hold_the_network(tiny):
    found = [audit(tiny.stock("coreml", precision)) for precision in ("float", "int8")]
    assert [each.operators["conv"] for each in found] == [5, 5]


def test_an_untrained_network_keeps_its_add_on_xnnpack(tiny):
    found = audit(tiny.stock("litert", "int8"))
    assert "ADD" in found.operators
    assert (found.partitions, found.delegated) == (1, found.total)
    with tiny.registered():
        assert tiny.checkpoint.build().block.squeeze.norm.weight.all()


def test_only_a_new_network_is_converted_again(tiny, tmp_path, monkeypatch):
    sizes = []

    def convert(checkpoint, _, *files):
        sizes.append(checkpoint.config.size)
        for file in files:
            file.touch()

    monkeypatch.setattr("benchmarks.stock.executorch.convert", convert)
    larger = replace(tiny.checkpoint, config=replace(tiny.checkpoint.config, size=64))
    with tiny.registered():
        for checkpoint in (tiny.checkpoint, replace(tiny.checkpoint, weights={}), larger):
            baseline.stock_files(checkpoint, Format.EXECUTORCH, tmp_path)
    assert sizes == [32, 64]
