"""`convert --size` gives files that are verified, and that the other verbs take."""

import json

import numpy as np
import pytest

import mobile_sod
from mobile_sod.contract import Extent
from mobile_sod.data.samples import bundled_samples


def test_a_file_that_is_not_square(cli, tmp_path):
    options = "--to", "litert", "--precision", "int8", "--size", "320X224"
    cli("convert", *options, "--out", tmp_path)
    [entry] = json.loads((tmp_path / "report.json").read_text())["results"]
    assert (entry["file"], entry["status"]) == ("pocketsal-int8-320x224.tflite", "passed")
    assert (entry["delegated"], entry["partitions"]) == (entry["operators"], 1)

    wide, sample = mobile_sod.load(tmp_path / entry["file"]), bundled_samples()[0]
    assert wide.runner.contract.mask == Extent(160, 112)
    found, usual = (
        np.asarray(each.render(sample.photo, sample.depth).picture) > 127
        for each in (wide, mobile_sod.load())
    )
    assert (found & usual).sum() > 0.8 * (found | usual).sum()


@pytest.mark.parametrize(
    ("size", "words"),
    [
        (200, "nearest is 192x192"),
        ((640, 360), "nearest is 640x352"),
        ("0x99999", "nearest is 64x1024"),
        ("large", "not a size"),
        ("-64", "not a size"),
    ],
)
def test_a_size_that_cannot_be_names_one_that_can(tmp_path, size, words):
    with pytest.raises(mobile_sod.MobileSodError, match=words):
        mobile_sod.convert(out=tmp_path, size=size)
