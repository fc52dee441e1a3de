import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from mobile_sod import MobileSodError
from mobile_sod.frames.settings import Product, Settings
from mobile_sod.inference.folders import predict_files


@pytest.fixture
def folder(tmp_path, photo):
    (photos := tmp_path / "photos").mkdir()
    photo.save(photos / "a.jpg")
    return photos


def test_one_photo_with_depth(cli, predictor, folder, metres, tmp_path):
    np.save(depth := tmp_path / "depth.npy", metres)
    out = tmp_path / "new" / "cut out.png"
    result = cli("predict", folder / "a.jpg", "--depth", depth, "--as", "cutout", "--out", out)
    assert (result.stdout, result.stderr) == (f"Wrote {out}, using {depth}.\n", "")
    alpha = np.asarray(Image.open(out))[..., 3]
    assert np.abs(alpha - 255 * predictor.predict(folder / "a.jpg", depth)).max() <= 0.51


def test_a_folder_goes_on_past_bad_files(cli, folder, photo, metres, tmp_path):
    (depths := tmp_path / "depth").mkdir()
    photo.save(folder / "l'été [1].PNG")
    np.save(depths / "l'été [1].npy", metres)
    photo.save(folder / "sideways.bmp")
    np.save(depths / "sideways.npy", metres.T)
    for name in ("empty.jpg", "._a.jpg", "notes.txt"):
        (folder / name).touch()
    out, ascii_only = tmp_path / "out", os.environ | {"PYTHONIOENCODING": "ascii"}
    result = cli("predict", folder, "--depth", depths, "--out", out, fails=True, env=ascii_only)
    assert sorted(path.name for path in out.iterdir()) == ["a.png", "l'été [1].png"]
    assert "nothing of that name" in result.stdout.splitlines()[0]
    empty, sideways, total = result.stderr.splitlines()
    assert "empty.jpg" in empty
    assert "sideways.npy" in sideways
    assert "2 of 4" in total


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--depth", "a.jpg", "--no-depth"], "contradict"),
        (["--depth", "missing.png"], "does not exist"),
        (["--depth-format", "depth16"], "--depth"),
        (["--threshold", "nan"], "from 0 to 1"),
        (["--background", "white"], "--as cutout"),
        (["--as", "cutout", "--background", "reddish"], "colour"),
        (["--model", "nothing"], "no model"),
    ],
)
def test_bad_options_get_one_line(cli, folder, options, cause):
    result = cli("predict", "a.jpg", "--out", "mask.png", *options, cwd=folder, fails=True)
    assert len(result.stderr.splitlines()) == 1
    assert cause in result.stderr
    assert list(folder.iterdir()) == [folder / "a.jpg"]


def test_predict_imports_nothing_of_the_extras(folder):
    command = [sys.executable, "-X", "importtime", "-m", "mobile_sod", "predict", "--verbose"]
    log = subprocess.run(
        [*command, "a.jpg", "--out", "m.png"],
        cwd=folder,
        check=True,
        capture_output=True,
        text=True,
    )
    imported = {line.split("|")[-1].strip() for line in log.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "scipy", "cv2", "skimage"}


def test_photos_of_one_stem_each_get_a_file(predictor, folder, photo, tmp_path):
    for name in ("a.png", "A.webp", "a.jpg.bmp", "b.jpg"):
        photo.save(folder / name)
    predict_files(predictor, folder, None, tmp_path / "out", Settings())
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"a.jpg-2.png", "a.png.png", "A.webp.png", "a.jpg.png", "b.png"}


def test_no_output_replaces_an_input(predictor, folder, photo, tmp_path):
    photo.save(folder / "b.png")
    (depths := tmp_path / "depth").mkdir()
    photo.convert("L").save(depths / "a.png")
    (link := tmp_path / "link").symlink_to(folder)
    before = {path: path.read_bytes() for path in (folder / "b.png", depths / "a.png")}
    for source, depth, out in [
        (folder / "b.png", None, link / "b.png"),
        (folder / "a.jpg", depths / "a.png", depths / "a.png"),
        (folder, depths, depths),
        (folder, None, link),
    ]:
        outcomes = predict_files(predictor, source, depth, out, Settings())
        assert sum("also an input" in str(outcome) for outcome in outcomes) == 1
    assert before == {path: path.read_bytes() for path in before}


def test_depth_in_the_photos_own_folder(predictor, folder, metres, tmp_path):
    Image.fromarray(metres).save(folder / "a-depth.tif")
    (written,) = predict_files(predictor, folder, folder, tmp_path / "out", Settings())
    assert written.depth_source == str(folder / "a-depth.tif")


def test_a_map_beside_its_photo_is_depth_unasked(predictor, folder, photo, metres, tmp_path):
    Image.fromarray(metres).save(folder / "A_Depth.TIF")
    for name in ("great-depth.png", "b.jpg", "b-depth.jpg"):
        photo.save(folder / name)
    np.save(folder / "b.npy", np.arange(5))
    outcomes = predict_files(predictor, folder, None, tmp_path / "out", Settings())
    assert {each.photo.name: each.depth_source for each in outcomes} == {
        "a.jpg": str(folder / "A_Depth.TIF"),
        **dict.fromkeys(("great-depth.png", "b.jpg", "b-depth.jpg"), "no depth"),
    }


def test_unasked_maps_never_cost_a_photo_its_result(predictor, folder, photo, metres, tmp_path):
    for name in ("a_depth.png", "b.jpg", "b_depth.png", "0001_rgb.png"):
        photo.save(folder / name)
    for name in ("b_depth.npy", "0001_depth.npy"):
        np.save(folder / name, metres)
    numbered, a, b = predict_files(predictor, folder, None, tmp_path / "out", Settings())
    assert numbered.depth_source == str(folder / "0001_depth.npy")
    assert a.depth_source.startswith(f"no depth ({folder / 'a_depth.png'} is in false colour")
    assert b.depth_source == str(folder / "b_depth.npy")


def test_a_folder_does_not_become_one_picture(predictor, folder, tmp_path):
    with pytest.raises(MobileSodError, match="must be one too"):
        predict_files(predictor, folder, None, tmp_path / "all.png", Settings())


def test_choices_take_any_letter_case(cli, folder):
    cli("predict", "a.jpg", "--as", "CutOut", "--out", "Mine.png", cwd=folder)
    assert Image.open(folder / "Mine.png").mode == "RGBA"


@pytest.mark.parametrize(
    ("out", "cause"), [("x.jpg", "transparency"), ("x.txt", "End its name"), ("a.jpg/x", "write")]
)
def test_outputs_that_cannot_be(predictor, folder, out, cause):
    with pytest.raises(MobileSodError, match=cause):
        predict_files(predictor, folder / "a.jpg", None, folder / out, Settings(Product.CUTOUT))
