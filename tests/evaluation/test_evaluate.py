import json
import shutil
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from mobile_sod.evaluation.scores import HEADINGS, score_picture
from tests.scenes import write_data_set


@pytest.fixture
def evaluate(cli, tmp_path):
    def run(*arguments):
        cli("evaluate", *arguments, "--json", tmp_path / "scores.json")
        return json.loads((tmp_path / "scores.json").read_text())["results"]

    return run


def test_reproduces_the_published_scores_of_dss(evaluate, data):
    [scores] = evaluate("--predictions", data / "scores/DSS", "--data", data / "scores")
    assert scores["images"] == 300
    assert scores["max_f_pooled"] == pytest.approx(0.844, abs=0.002)
    assert scores["s_measure"] == pytest.approx(0.751, abs=0.002)
    assert scores["mae"] == pytest.approx(0.121, abs=0.002)


def test_a_model_scores_as_the_masks_that_predict_writes(cli, evaluate, tmp_path):
    root = write_data_set(tmp_path / "set", 4)
    cli("predict", root / "RGB", "--depth", root / "depth", "--raw", "--out", tmp_path / "maps")
    [direct] = evaluate("--data", root)
    [saved] = evaluate("--predictions", tmp_path / "maps", "--data", root)
    for key in HEADINGS:
        assert direct[key] == pytest.approx(saved[key], abs=1e-3)


def test_several_data_sets_with_published_rows_and_curves(cli, tmp_path):
    roots = [write_data_set(tmp_path / name, 2) for name in ("NJU2K", "mine")]
    for root in roots:
        shutil.copytree(root / "GT", tmp_path / "maps" / root.name)
    arguments = ["--predictions", tmp_path / "maps", "--data", roots[0], "--data", roots[1]]
    result = cli("evaluate", *arguments, "--curves", tmp_path / "curves.png")

    ours, quoted, *_, other = result.stdout.strip().splitlines()[2:]
    assert ours.split()[:4] == ["NJU2K", "maps", "2", "1.0000"]
    assert "quoted" in quoted
    assert "0.905" in quoted
    assert other.startswith("mine")
    assert Image.open(tmp_path / "curves.png").width > 500


@pytest.mark.parametrize("fault", ["missing", "unreadable"])
def test_no_picture_is_dropped_in_silence(cli, tmp_path, fault):
    root = write_data_set(tmp_path / "set", 3)
    maps = shutil.copytree(root / "GT", tmp_path / "maps")
    (maps / "1.png").unlink()
    if fault == "unreadable":
        (maps / "1.png").write_bytes(b"not a picture")
    assert "1.png" in cli("evaluate", "--predictions", maps, "--data", root, fails=True).stderr


def test_never_writes_over_a_mask(cli, tmp_path):
    mask = write_data_set(tmp_path, 2) / "GT/0.png"
    before = mask.read_bytes()
    cli("evaluate", "--data", tmp_path, "--curves", mask, fails=True)
    assert mask.read_bytes() == before


def assert_all_in_range(scores):
    assert all(0 <= asdict(scores)[key] <= 1 + 1e-9 for key in HEADINGS), scores


@given(st.data(), array_shapes(min_dims=2, max_dims=2, max_side=9))
def test_any_map_and_mask_give_numbers(data, shape):
    saliency, mask = data.draw(arrays(np.uint8, shape)), data.draw(arrays(bool, shape))
    assert_all_in_range(score_picture(saliency, mask).scores())


@pytest.mark.parametrize("object_at", [np.s_[:0], np.s_[:], (0, 0), (4, 5), (9, 3), (9, 11)])
@pytest.mark.parametrize("level", [0, 128, 255])
def test_empty_full_and_one_pixel_masks(object_at, level):
    mask = np.zeros((10, 12), bool)
    mask[object_at] = True
    assert_all_in_range(score_picture(np.full(mask.shape, level, np.uint8), mask).scores())
    assert score_picture(mask.astype(np.uint8) * 255, mask).scores().s_measure == pytest.approx(1)


def test_a_lone_test_folder_is_named_by_its_parent(cli, tmp_path):
    root = write_data_set(tmp_path / "NLPR" / "test", 1)
    assert "quoted from" in cli("evaluate", "--data", root).stdout


def test_a_sideways_map_is_not_scored(cli, tmp_path):
    root = write_data_set(tmp_path / "set", 1)
    (maps := tmp_path / "maps").mkdir()
    Image.open(root / "GT" / "0.png").rotate(90, expand=True).save(maps / "0.png")
    assert "Rotate" in cli("evaluate", "--predictions", maps, "--data", root, fails=True).stderr
