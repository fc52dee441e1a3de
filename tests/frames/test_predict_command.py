import json
import os
import resource
import subprocess
import sys
from functools import partial
from importlib.metadata import version

import numpy as np
import pytest
from PIL import Image

import mobile_sod
from mobile_sod import MobileSodError


@pytest.fixture
def folder(tmp_path, photo):
    (photos := tmp_path / "photos").mkdir()
    photo.save(photos / "a.jpg")
    return photos


@pytest.fixture
def run(predictor):
    return partial(mobile_sod.predict, model=predictor)


def test_one_photo_with_depth(cli, predictor, folder, metres, tmp_path):
    np.save(depth := tmp_path / "depth.npy", metres)
    out = tmp_path / "new" / "cut out.png"
    result = cli("predict", folder / "a.jpg", "--depth", depth, "--as", "cutout", "--out", out)
    assert (result.stdout, result.stderr) == (f"Wrote {out}, using {depth}.\n", "")
    alpha = np.asarray(Image.open(out))[..., 3]
    assert np.array_equal(alpha, predictor.render(folder / "a.jpg", depth).picture)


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
        (["--at", "middle"], "120,80"),
        (["--at", "160,5"], "outside"),
        (["--at", "80,60", "--largest"], "only one"),
        (["--blur", "5"], "--as blur"),
        (["--json", "a.jpg"], "also an input"),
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
    assert not imported & {"torch", "scipy", "cv2", "skimage", "av", "tifffile"}


def test_photos_of_one_stem_each_get_a_file(run, folder, photo, tmp_path):
    for name in ("a.png", "A.webp", "a.jpg.bmp", "b.jpg"):
        photo.save(folder / name)
    run(folder, tmp_path / "out")
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"a.jpg-2.png", "a.png.png", "A.webp.png", "a.jpg.png", "b.png"}


def test_no_output_replaces_an_input(run, folder, photo, tmp_path):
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
        try:
            errors = [each.error for each in run(source, out, depth=depth, force=True).failed]
        except MobileSodError as error:
            errors = [str(error)]
        assert ["also an input" in each for each in errors] == [True]
    assert before == {path: path.read_bytes() for path in before}


def test_depth_in_the_photos_own_folder(run, folder, metres, tmp_path):
    Image.fromarray(metres).save(folder / "a-depth.tif")
    (written,) = run(folder, tmp_path / "out", depth=folder).results
    assert written.depth_source == str(folder / "a-depth.tif")


def test_a_map_beside_its_photo_is_depth_unasked(run, folder, photo, metres, tmp_path):
    Image.fromarray(metres).save(folder / "A_Depth.TIF")
    for name in ("great-depth.png", "b.jpg", "b-depth.jpg"):
        photo.save(folder / name)
    np.save(folder / "b.npy", np.arange(5))
    outcomes = run(folder, tmp_path / "out").results
    assert {each.source.name: each.depth_source.split(" (")[0] for each in outcomes} == {
        "a.jpg": str(folder / "A_Depth.TIF"),
        **dict.fromkeys(("great-depth.png", "b.jpg", "b-depth.jpg"), "no depth"),
    }


def test_unasked_maps_never_cost_a_photo_its_result(run, folder, photo, metres, tmp_path):
    for name in ("a_depth.png", "b.jpg", "b_depth.png", "0001_rgb.png"):
        photo.save(folder / name)
    for name in ("b_depth.npy", "0001_depth.npy"):
        np.save(folder / name, metres)
    numbered, a, b = run(folder, tmp_path / "out").results
    assert numbered.depth_source == str(folder / "0001_depth.npy")
    assert a.depth_source.startswith(f"no depth ({folder / 'a_depth.png'} is in false colour")
    assert b.depth_source == str(folder / "b_depth.npy")


def test_a_folder_does_not_become_one_picture(run, folder, tmp_path):
    with pytest.raises(MobileSodError, match="must be a folder"):
        run(folder, tmp_path / "all.png")


def test_choices_take_any_letter_case(cli, folder):
    cli("predict", "a.jpg", "--as", "CutOut", "--out", "Mine.png", cwd=folder)
    assert Image.open(folder / "Mine.png").mode == "RGBA"


@pytest.mark.parametrize(
    ("out", "cause"), [("x.jpg", "transparency"), ("x.txt", "End its name"), ("a.jpg/x", "write")]
)
def test_outputs_that_cannot_be(run, folder, out, cause):
    with pytest.raises(MobileSodError, match=cause):
        run(folder / "a.jpg", folder / out, product="cutout")


def test_version(cli):
    assert cli("--version").stdout == f"mobile-sod {version('mobile-sod')}\n"


def test_several_paths_with_json_and_nothing_found(cli, folder):
    Image.new("RGB", (90, 60), "teal").save(folder / "wall.png")
    options = "--as", "cutout", "--crop", "--largest", "--json", "found.json", "--out", "out"
    said = cli("predict", "a.jpg", "wall.png", *options, cwd=folder).stdout
    assert "wall.png: nothing found" in said
    cup, wall = json.loads((folder / "found.json").read_text())["results"]
    assert (wall["status"], wall["subjects"], wall["output"]) == ("nothing found", [], None)
    assert [path.name for path in (folder / "out").iterdir()] == ["a.png"]
    ((left, top, right, bottom),) = (each["box"] for each in cup["subjects"])
    alpha = np.asarray(Image.open(folder / cup["output"]))[..., 3]
    assert alpha.shape == (bottom - top, right - left)
    assert cup["subjects"][0]["area"] == np.sum(alpha > 127)


def test_an_earlier_cutout_does_not_pass_for_a_photo_with_no_subject(run, folder, tmp_path):
    run(folder, tmp_path / "out", product="cutout")
    Image.new("RGB", (90, 60), "teal").save(folder / "a.jpg")
    run(folder, tmp_path / "out", product="cutout")
    assert not np.asarray(Image.open(tmp_path / "out" / "a.png")).any()


def test_bytes_give_what_the_file_gives(run, folder, metres):
    Image.fromarray(metres).save(depth := folder / "distance.tif")
    (on_disk,) = run(folder / "a.jpg", depth=depth).results
    (in_memory,) = run((folder / "a.jpg").read_bytes(), depth=depth.read_bytes()).results
    assert in_memory.picture == on_disk.picture != run(folder / "a.jpg").results[0].picture
    assert in_memory.subjects == on_disk.subjects != []


def test_a_derived_name_replaces_only_our_own_result(run, folder, tmp_path):
    (masks := tmp_path / "GT").mkdir()
    Image.new("L", (160, 120), 255).save(mine := masks / "a.png")
    before = mine.read_bytes()
    assert "--force" in run(folder, masks).failed[0].error
    with pytest.raises(MobileSodError, match="--force"):
        run(folder / "a.jpg", masks)
    assert mine.read_bytes() == before
    assert run(folder, masks, force=True).results
    assert run(folder, masks).results
    mine.chmod(0o444)
    assert "read-only" in run(folder, masks, force=True).failed[0].error


@pytest.mark.parametrize("name", ["o.jpg", "o.png", "o.webp", "o.tif"])
def test_a_full_disk_leaves_the_old_file(run, folder, name):
    (out := folder / name).write_bytes(b"old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(MobileSodError, match="Cannot write"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            run(folder / "a.jpg", out, product="blur")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (out.read_bytes(), set(folder.iterdir())) == (b"old", {out, folder / "a.jpg"})


@pytest.mark.parametrize(
    "name", ["a_depth.png", "a-Depth.TIF", "a.depth.png", "depth_a.png", "a_d.png", "a_disp.tif"]
)
def test_one_photo_and_its_folder_give_one_mask(run, folder, metres, name):
    Image.fromarray(np.uint16(1000 * metres)).save(folder / name)
    ways = folder / "a.jpg", folder, sorted(folder.iterdir())
    (alone,), (in_folder,), (globbed,) = (run(each).results for each in ways)
    assert alone.depth_source == str(folder / name)
    assert alone.picture == in_folder.picture == globbed.picture


def test_an_album_is_mirrored_and_what_is_skipped_is_named(cli, folder, photo):
    (folder / "trip").mkdir()
    for name in ("b.jfif", "c.gif", "trip/a.jpg"):
        photo.save(folder / name)
    for name in ("notes.txt", "trip/e.CR2"):
        (folder / name).write_text("?")
    for _ in range(2):  # The first run's results are no photos to the second.
        said = cli("predict", folder, "--out", out := folder / "out").stdout
        written = {path.relative_to(out).as_posix() for path in out.rglob("*.*")}
        assert written == {"a.png", "b.png", "c.png", "trip/a.png"}
    assert f"Skipped 1 (a camera's raw file): {folder / 'trip/e.CR2'}." in said
    assert f"Skipped 1 (not a photo): {folder / 'notes.txt'}." in said
    assert "Skipped 4 (an earlier result)" in said


def test_escape_characters_in_names_do_not_reach_the_terminal(cli, folder, photo, tmp_path):
    photo.save(folder / "good\x1b[2J.jpg")
    for name in ("bad\x1b]0;x\x07.jpg", "other\x1b[31m.txt"):
        (folder / name).touch()
    result = cli("predict", folder, "--out", tmp_path / "out", fails=True)
    said = result.stdout + result.stderr
    assert all(word in said for word in ("good", "bad", "other"))
    assert not {"\x1b", "\x07"} & set(said)
