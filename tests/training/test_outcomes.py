"""What `train` and `quantize` hand back, and what they never write over."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import mobile_sod
from mobile_sod import MobileSodError
from mobile_sod.models.checkpoint import Checkpoint, load_checkpoint
from mobile_sod.models.registry import ModelConfig
from mobile_sod.training.recipes import RECIPES
from mobile_sod.training.start import ending_at_own_size
from tests import exports
from tests.scenes import write_data_set


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    shipped, path = load_checkpoint("pocketsal"), tmp_path_factory.mktemp("start") / "a.safetensors"
    replace(shipped, config=replace(shipped.config, size=64), ranges={}).save(path)
    return path


@pytest.fixture
def train(start, tmp_path):
    """Two steps, from and into `tmp_path`."""
    write_data_set(tmp_path / "set", 4, suffixes=(".jpg", ".png", ".bmp"))

    def run(**options):
        usual = {"init": start, "data": tmp_path / "set", "out": tmp_path / "run", "epochs": 1}
        return mobile_sod.train("pocketsal", batch_size=2, device="cpu", **usual | options)

    return run


def test_a_finished_checkpoint_outlives_its_state_file(train, tmp_path):
    before = train().checkpoint.read_bytes()
    (tmp_path / "run/resume.safetensors").unlink()
    with pytest.raises(MobileSodError, match="earlier training"):
        train(seed=1)
    assert (tmp_path / "run/pocketsal.safetensors").read_bytes() == before
    assert train(seed=1, force=True).checkpoint.read_bytes() != before


def test_a_repeat_writes_the_checkpoint_again_but_not_over_another(train, start, tmp_path):
    target = train().checkpoint
    moved = target.rename(tmp_path / "moved.safetensors")
    assert train().checkpoint.read_bytes() == moved.read_bytes()
    shutil.copy(start, target)
    with pytest.raises(MobileSodError, match="earlier training"):
        train()


def test_corrected_masks_of_the_same_size_are_other_data(train, tmp_path):
    before, mask = train().checkpoint.read_bytes(), tmp_path / "set/GT/1.bmp"
    Image.open(mask).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(mask)
    with pytest.raises(MobileSodError, match="differs in: data"):
        train()
    assert train(force=True).checkpoint.read_bytes() != before


def test_quantize_always_leaves_the_file_that_it_names(train, start, tmp_path):
    def quantize(out=tmp_path / "int8.safetensors", **options):
        result = mobile_sod.quantize(start, data=tmp_path / "set", out=out, batch_size=2, **options)
        return result.checkpoint.read_bytes()

    tuned = quantize(steps=2)
    assert quantize(calibrate_only=True) != tuned
    assert quantize(steps=2) == tuned
    with pytest.raises(MobileSodError, match="did not write"):
        quantize(train().checkpoint, calibrate_only=True)


def test_no_path_goes_into_a_checkpoint(train, tmp_path):
    sets = [write_data_set(tmp_path / name / "set", 2, seed=len(name)) for name in ("ab", "secret")]
    val = [write_data_set(tmp_path / name / "val", 1, seed=90) for name in ("ab", "secret")]
    history = Checkpoint.load(train(data=sets, val=val).checkpoint).history
    assert [each["name"] for each in history[-1]["data"]] == ["set", "set (2)"]
    assert "secret" not in json.dumps(history)


def test_a_worse_model_is_not_handed_back_unless_it_is_a_stage(train, start, tmp_path, monkeypatch):
    ruinous = {"val": write_data_set(tmp_path / "val", 2, seed=100), "learning_rate": 0.02}
    result = train(**ruinous)
    assert result.records[-1].merit < result.records[0].merit
    assert result.kept.step == 0
    assert Checkpoint.load(result.checkpoint).fingerprint == Checkpoint.load(start).fingerprint

    monkeypatch.setitem(RECIPES, "first", replace(RECIPES["fine-tune"], final_rate_share=0.5))
    first = train(recipe="first", out=tmp_path / "first", **ruinous)
    assert first.kept.step == 2
    for name, options in {
        "after": {"init": first.checkpoint},
        "finish": {"recipe": "pocketsal-finish"},
    }.items():
        assert train(out=tmp_path / name, **ruinous | options).kept.step > 0


@pytest.mark.parametrize("size", [64, 128, 208, 352])
def test_the_quick_recipe_grows_to_the_networks_own_size(size):
    sizes = ending_at_own_size("quick", RECIPES["quick"], ModelConfig("own", size, True)).sizes
    assert sizes[-1] == (size,)
    assert list(sizes) == sorted(sizes)


def test_a_model_knows_its_own_pictures_in_any_guise(train, tmp_path):
    val = write_data_set(tmp_path / "val", 2, seed=100)
    model = train(val=val, recipe="pocketsal-finish").checkpoint
    mixed = write_data_set(tmp_path / "NLPR", 3, seed=200, folders=("RGB", None, "GT"))
    for name, root, suffix in (("a", "set", "bmp"), ("b", "val", "png")):
        photo = Image.open(tmp_path / root / "RGB/0.jpg").resize((128, 96))
        photo.save(mixed / f"RGB/{name}.webp", quality=90)
        Image.open(tmp_path / root / f"GT/0.{suffix}").save(mixed / f"GT/{name}.png")
    [result] = mobile_sod.evaluate(model, data=mixed)
    assert (result.trained_on, result.validated_on, result.published) == (1, 1, ())


def test_copies_of_training_pictures_do_not_validate(train, tmp_path):
    with pytest.raises(MobileSodError, match="both --data and --val"):
        train(val=shutil.copytree(tmp_path / "set", tmp_path / "copy"))


def test_trains_on_a_tools_export_with_a_hold_out_and_prints_nothing(train, tmp_path, capfd):
    exports.yolo(root := tmp_path / "yolo", range(10))
    result = train(data=root / "data.yaml", classes="dog")
    [training], [validation] = result.data, result.validation
    assert (training.pictures, validation.pictures, validation.split) == (9, 1, "held-out")
    assert training.negatives + validation.negatives == 5
    assert np.isfinite([each.loss for each in result.records]).all()
    assert capfd.readouterr() == ("", "")
