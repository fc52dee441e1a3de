"""Several models and folders of maps, over several data sets."""

import csv
import re
import shutil

import pytest
from PIL import Image

import mobile_sod
from mobile_sod import MobileSodError
from mobile_sod.weights import shipped_checkpoints
from tests import exports
from tests.scenes import write_data_set

ODD = "=SUM(A1)_a|b & $c$"


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """The default file, perfect maps and blank ones, on two sets."""
    root = tmp_path_factory.mktemp("compared")
    sets = [write_data_set(root / name, 2, seed=len(name)) for name in ("first", "_second")]
    for each in sets:
        shutil.copytree(each / "GT", root / ODD / each.name)
        for index in range(2):
            exports.save(Image.new("L", (8, 6)), root / "blank" / each.name / f"{index}.png")
    results = mobile_sod.evaluate(
        mobile_sod.weights.DEFAULT_FILE,
        data=sets,
        predictions=[root / ODD, root / "blank"],
        table=[root / f"table.{suffix}" for suffix in ("csv", "md", "tex")],
        curves=root / "curves.svg",
    )
    return root, results


def test_each_source_is_scored_on_each_set_as_it_is_alone(compared):
    root, results = compared
    assert [each.data for each in results] == ["first"] * 3 + ["_second"] * 3
    assert results[3].scores == mobile_sod.evaluate(data=root / "_second")[0].scores
    assert [each.scores.mae == 0 for each in results] == [False, True, False] * 2


def test_a_spreadsheet_gets_names_as_text_and_figures_as_numbers(compared):
    root, results = compared
    rows = list(csv.DictReader((root / "table.csv").read_text().splitlines()))
    assert [row["Source"] for row in rows[1:3]] == [f"'{ODD}", "blank"]
    expected = [each.scores.s_measure for each in results]
    assert [float(row["S"]) for row in rows] == pytest.approx(expected, abs=5e-5)


def test_markdown_keeps_its_columns_and_marks_the_best(compared):
    lines = (compared[0] / "table.md").read_text().splitlines()
    rows = [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]
    assert {len(row) for row in rows} == {9}
    assert rows[3][1] == r"=SUM(A1)\_a\|b \& \$c\$"
    assert (rows[3][3], rows[3][8]) == ("**1.0000**", "**0.0000**")
    assert "*" not in lines[4]


def test_latex_gets_names_as_text(compared):
    text = (compared[0] / "table.tex").read_text()
    assert r"\_second & =SUM(A1)\_a\textbar{}b \& \$c\$ & 2 & \textbf{1.0000}" in text


def test_the_plot_names_every_source_on_every_set(compared):
    drawn = (compared[0] / "curves.svg").read_text()
    assert drawn.count("<!-- =SUM(A1)_a|b &amp; $c$ -->") == drawn.count("<!-- blank -->") == 2


@pytest.mark.parametrize("index", ["", "data.yaml"])
def test_no_result_replaces_a_file_of_the_set_that_was_not_read(tmp_path, index):
    exports.yolo(tmp_path, [0])
    exports.save(Image.new("L", exports.SIZE), depth := tmp_path / "depth/0.png")
    with pytest.raises(MobileSodError, match="also an input"):
        mobile_sod.evaluate(data=tmp_path / index, use_depth=False, curves=depth)


@pytest.mark.parametrize("model", [None, *shipped_checkpoints()])
def test_a_shipped_model_is_not_set_beside_the_papers_on_its_own_pictures(data, tmp_path, model):
    root = write_data_set(tmp_path / "NLPR", 1, folders=("RGB", None, "GT"))
    photo = min((data / "nlpr-train/RGB").iterdir())
    Image.open(photo).reduce(2).save(root / "RGB/renamed.jpg", quality=70)
    shutil.copy(data / f"nlpr-train/GT/{photo.stem}.png", root / "GT/renamed.png")
    [result] = mobile_sod.evaluate(model, data=root, table=tmp_path / "table.md")
    assert (result.trained_on, result.published) == (1, ())
    assert "trained on 1 of these pictures" in (tmp_path / "table.md").read_text()
