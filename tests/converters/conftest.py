import json
from functools import cache
from pathlib import Path

import pytest

from tests.conftest import SHARED_DATA

CALIBRATED = ["pocketsal", "mobilesal", "ltdnet"]
"""The shipped models whose int8 files have fixed grids."""


@pytest.fixture(scope="session")
def converted(cli, tmp_path_factory):
    """By shipped name: the folder that `convert` wrote, and its report by file name."""

    @cache
    def run(model: str) -> tuple[Path, dict]:
        folder = tmp_path_factory.mktemp(model)
        validation = SHARED_DATA / "nlpr-val"
        data = ["--data", validation] if model == "pocketsal" and validation.is_dir() else []
        cli("convert", model, "--out", folder, *data)
        results = json.loads((folder / "report.json").read_text())["results"]
        return folder, {entry["file"]: entry for entry in results}

    return run


@pytest.fixture(scope="session")
def lowered(tmp_path_factory):
    """A tiny network's file, by its suffix and precision. Each is converted once."""
    from converters.lowering import Export, lower
    from mobile_sod.contract import Delegate, Format, Precision
    from tests.converters import tiny

    folder = tmp_path_factory.mktemp("tiny")

    @cache
    def run(kind, precision="float", name="tidy", delegate="xnnpack") -> Path:
        with tiny.registered():
            checkpoint = tiny.checkpoint(name)
            if kind == "checkpoint":
                checkpoint.save(path := folder / f"{name}.safetensors")
                return path
            target = Export(Format(kind), Precision(precision), Delegate(delegate))
            lower(checkpoint, target, path := folder / target.file_name(name))
        return path

    return run
