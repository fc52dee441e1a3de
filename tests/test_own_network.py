"""Networks from other packages, registered and run as docs/own-network.md says."""

import json
import os
import re
import tomllib
from pathlib import Path

import pytest

from tests.scenes import write_data_set

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/own-network.md").read_text()
LIBRARIES = ROOT / "examples/library-networks"


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def installed(folder, source, project):
    """The options that run a command in `folder`, with this package installed."""
    [(group, entries)] = tomllib.loads(project)["project"]["entry-points"].items()
    (folder / f"{next(iter(entries.values())).split(':')[0]}.py").write_text(source)
    (record := folder / "own-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: own\nVersion: 1\n")
    lines = [f"[{group}]", *(f"{name} = {value}" for name, value in entries.items())]
    (record / "entry_points.txt").write_text("\n".join(lines))
    return {"cwd": folder, "env": os.environ | {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT}"}}


def results(folder):
    return json.loads((folder / "build/report.json").read_text())["results"]


def test_the_documented_network_goes_through_every_verb(cli, tmp_path):
    options = installed(tmp_path, block("python"), block("toml"))
    write_data_set(tmp_path / "my-set", 160)

    for line in block("sh").splitlines()[1:]:
        cli(*line.split()[1:], **options)

    assert [entry["status"] for entry in results(tmp_path)] == ["passed"] * 6
    cli("evaluate", "build/tinysal-int8.tflite", "--data", "my-set", "--json", "s.json", **options)
    assert json.loads((tmp_path / "s.json").read_text())["results"][0]["s_measure"] > 0.7


@pytest.mark.thorough
@pytest.mark.parametrize(
    "network",
    ["lraspp", "deeplab", "unet", "mobilesal --option streams=rgb --recipe quick --epochs 2"],
)
def test_a_network_as_it_comes_passes_in_every_format(cli, tmp_path, network):
    source = (LIBRARIES / "library_networks.py").read_text().replace("size=256", "size=64")
    options = installed(tmp_path, source, (LIBRARIES / "pyproject.toml").read_text())
    write_data_set(tmp_path / "set", 160)
    write_data_set(tmp_path / "unseen", 12, seed=1000)
    name = network.split()[0]

    for line in (
        f"train --data set --batch-size 8 --epochs 8 --out run {network}",
        f"quantize run/{name}.safetensors --data set --steps 20 --out tuned.safetensors",
        "convert tuned.safetensors --data unseen --out build",
    ):
        cli(*line.split(), **options)

    assert [entry["status"] for entry in results(tmp_path)] == ["passed"] * 6
    for entry in results(tmp_path):
        assert entry["scores"]["s_measure"] > 0.7
        assert entry["partitions"] == 1 or entry["file"].endswith(".mlpackage")
