import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mobile_sod
from mobile_sod.support.files import write_report
from mobile_sod.weights import DEFAULT_FILE
from tests.scenes import scene

SCRIPT = Path(__file__).parents[1] / "scripts" / "demo_assets.py"


def give_android(source, into, *options):
    command = [sys.executable, SCRIPT, source, "android", "--into", into, *options]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def earlier(tmp_path):
    (model := tmp_path / "assets" / "models" / "earlier.tflite").parent.mkdir(parents=True)
    model.with_name("earlier.tflite.check").touch()
    return shutil.copyfile(DEFAULT_FILE, model)


def test_each_model_comes_with_an_input_and_its_own_mask(earlier):
    assert give_android(DEFAULT_FILE.parent, earlier.parents[1]).returncode == 0
    model, check, *others = sorted(earlier.parent.iterdir())
    assert [each.name for each in others] == [
        f"studiosal-int8.tflite{end}" for end in ("", ".check")
    ]
    assert (model.name, check.name) == (DEFAULT_FILE.name, f"{DEFAULT_FILE.name}.check")
    runner = mobile_sod.load(model).runner
    size = runner.contract.image.width
    image, depth, mask = np.split(np.fromfile(check, np.uint8), [3 * size**2, 4 * size**2])
    actual = runner.run(image.reshape(size, size, 3), depth.reshape(size, size))
    assert depth.any()
    assert np.array_equal(mask, np.rint(actual.ravel() * 255))


def test_the_self_check_takes_any_photo_with_an_object(earlier, tmp_path):
    photo = scene(0, (320, 240))[0]
    photo.save(own := tmp_path / "own.png")
    Image.new("RGB", photo.size, "grey").save(blank := tmp_path / "blank.png")
    refused = give_android(DEFAULT_FILE.parent, earlier.parents[1], "--photo", blank)
    assert "finds no object" in refused.stderr
    give_android(DEFAULT_FILE.parent, earlier.parents[1], "--photo", own)
    check = earlier.with_name(f"{DEFAULT_FILE.name}.check")
    assert check.read_bytes().startswith(mobile_sod.load().model_inputs(own)[0].tobytes())


@pytest.mark.parametrize(
    ("folder", "words"),
    [("absent", "holds no"), ("damaged", "damaged"), ("assets/models", "to be replaced")],
)
def test_a_failure_keeps_the_earlier_models(tmp_path, earlier, folder, words):
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged" / "cut.tflite").write_bytes(DEFAULT_FILE.read_bytes()[:1000])
    result = give_android(tmp_path / folder, earlier.parents[1])
    assert result.returncode == 1
    assert words in result.stderr.splitlines()[-1]
    assert {each.name for each in earlier.parent.iterdir()} == {
        earlier.name,
        f"{earlier.name}.check",
    }


def test_only_our_own_files_change(earlier):
    folder = earlier.parent
    (folder / "more").mkdir()
    theirs = [folder / name for name in ("notes.txt", "more/a", "b.tflite", "b.tflite.check")]
    for path in [*theirs, clash := folder / DEFAULT_FILE.name]:
        path.write_text("mine")
    assert "--force" in give_android(DEFAULT_FILE.parent, folder.parent).stderr
    assert clash.read_text() == "mine"
    assert give_android(DEFAULT_FILE.parent, folder.parent, "--force").returncode == 0
    assert [path.read_text() for path in theirs] == ["mine"] * 4
    assert not earlier.exists()


def test_a_file_that_failed_parity_is_never_bundled(tmp_path):
    (apart := tmp_path / "build" / "failed").mkdir(parents=True)
    for path in (apart / "a.tflite", apart.parent / "old.tflite", apart.parent / "good.tflite"):
        shutil.copyfile(DEFAULT_FILE, path)
    write_report(apart.parent / "report.json", [{"file": "old.tflite", "status": "failed"}])
    assert "passed parity" in give_android(apart, tmp_path).stderr
    give_android(apart.parent, tmp_path)
    assert [each.name for each in tmp_path.glob("models/*.tflite")] == ["good.tflite"]


def test_two_checkpoints_are_never_bundled_under_one_name(tmp_path):
    fingerprint = mobile_sod.load().runner.contract.checkpoint.encode()
    shutil.copy(DEFAULT_FILE, tmp_path)
    (tmp_path / "b.tflite").write_bytes(DEFAULT_FILE.read_bytes().replace(fingerprint, b"0" * 16))
    assert "different pocketsal checkpoints" in give_android(tmp_path, tmp_path).stderr
