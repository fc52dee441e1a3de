"""`label`, from a folder of photos to a set that `train` and `evaluate` take."""

import json
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

import mobile_sod
from mobile_sod import MobileSodError
from mobile_sod.contract import Extent
from mobile_sod.data.datasets import Sample, find_samples
from mobile_sod.data.masks import read_label
from mobile_sod.inference.predictor import Predictor
from tests.frames.portraits import gdepth
from tests.scenes import scene, write_data_set

MODEL = "pocketsal-int8"
SIZE = 64, 48


class Bright:
    """A model that finds what is bright, but without blue it is sure only of the left half."""

    def __init__(self, name="bright"):
        self.path, self.seen = Path(f"{name}.tflite"), []
        self.contract = SimpleNamespace(
            image=Extent(48, 48),
            depth=None,
            mask=Extent(48, 48),
            depth_optional=True,
            checkpoint=name,
        )

    def run(self, image, depth):
        self.seen.append((image, depth))
        mask = (image[..., 1] > 110).astype(np.float32)
        if image[..., 2].max() < 20:
            mask[:, 24:] *= 0.3
        return mask


def save(path, seed=0, doubtful=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.array(scene(seed)[0])
    pixels[..., 2] *= not doubtful
    Image.fromarray(pixels).save(path, quality=100, subsampling=0)
    return path


@pytest.fixture
def photos(tmp_path):
    for seed, name in enumerate(("a", "b", "unsure")):
        save(tmp_path / "photos" / f"{name}.png", seed, doubtful=name == "unsure")
        scene(seed)[1].save(tmp_path / "photos" / f"{name}_depth.png")
    return tmp_path / "photos"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "set"


def label(photos, out, runner=None, **options):
    return mobile_sod.label(photos, out, model=Predictor(runner or Bright()), **options)


def names(pictures):
    return [each.name for each in pictures]


def contents(root):
    return {p.relative_to(root): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def inside(root, name):
    [sample] = (each for each in find_samples(root) if each.photo.stem == name)
    return read_label(sample, SIZE).inside


def channel(sample):
    return sample.frame(64, depth_optional=True).depth


def test_masks_are_averaged_over_mirrors_and_scales_with_depth_in_step(tmp_path, out):
    photo, depth, truth = scene(3, (256, 192))
    (folder := tmp_path / "photos").mkdir()
    photo.save(folder / "a.png")
    depth.save(folder / "a_depth.png")
    [picture] = label(folder, out, runner := Bright()).kept
    assert len(runner.seen) == 6
    for (image, near), (mirror, _) in zip(runner.seen[::2], runner.seen[1::2], strict=True):
        assert np.array_equal(image, mirror[:, ::-1])
        assert near.any()
    areas = [(image[..., 1] > 110).mean() for image, _ in runner.seen[::2]]
    assert areas[0] * 1.2 < min(areas[1:])
    assert abs(areas[1] - areas[2]) > 0.02
    for image, near in runner.seen:
        assert np.mean((image[..., 1] > 110) != (near > 200)) < 0.04
    levels = np.asarray(Image.open(picture.mask))
    assert np.mean((levels > 128) != (np.asarray(truth) > 128)) < 0.01
    assert len(np.unique(levels)) > 20


def test_a_picture_whose_views_disagree_is_left_out_of_the_set(photos, out):
    before, done = contents(photos), label(photos, out)
    assert (names(done.kept), names(done.doubtful), done.drawn) == (["a", "b"], ["unsure"], 3)
    assert [(s.photo.stem, s.depth.stem) for s in find_samples(out)] == [("a", "a"), ("b", "b")]
    assert contents(photos) == before


def test_the_page_is_in_order_of_doubt_and_names_stay_text(photos, out):
    odd = '<img src=x onerror="f()"> &amp; #1'
    Image.new("RGB", SIZE, "navy").save(photos / f"{odd}.png")
    save(photos / "0.png", 5, doubtful=True)
    done, tags, texts = label(photos, out), [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(done.page.read_text(encoding="utf-8"))
    doubts = [each.doubt for each in done.doubtful]
    assert doubts == sorted(doubts, reverse=True)
    assert (done.doubtful[0].name, doubts[0]) == (odd, 1)
    assert [text for text in texts if text in (odd, "0", "unsure")] == names(done.doubtful)
    assert [each["src"][:11] for tag, each in tags if tag == "img"] == ["data:image/"] * 3


@pytest.mark.parametrize("how", ["unsure", "UNSURE.png", "move", "copy"])
def test_an_accepted_picture_joins_the_set_and_stays(photos, out, how):
    mask = label(photos, out).doubtful[0].mask
    if how in ("move", "copy"):
        getattr(shutil, how)(mask, out / "GT")
    label(photos, out, accept=() if how in ("move", "copy") else how)
    done = label(photos, out, Bright("other"), force=True, max_doubt=0.09)
    assert (done.drawn, done.doubtful, contents(out / "doubtful")) == (2, [], {})
    assert [each.depth.stem for each in find_samples(out)] == ["a", "b", "unsure"]


@pytest.mark.parametrize(
    ("file", "mode", "white"),
    [
        ("doubtful/GT/unsure.png", "L", 255),
        ("doubtful/GT/unsure.png", "L", 1),
        ("doubtful/GT/unsure.tif", "RGB", (128, 0, 0)),
        ("GT/unsure.png", "L", 255),
        ("GT/a.png", "RGBA", "white"),
    ],
)
def test_a_corrected_mask_is_kept_and_never_replaced(photos, out, file, mode, white):
    label(photos, out)
    correction = Image.new(mode, SIZE)
    correction.paste(white, (8, 8, 24, 28))
    correction.save(path := out / file)
    saved = path.read_bytes()
    done = label(photos, out, Bright("other"), force=True, max_doubt=0)
    assert names(done.kept) == [path.stem]
    assert (out / "GT" / path.name).read_bytes() == saved
    assert inside(out, path.stem).sum() == 16 * 20


@pytest.mark.parametrize(
    ("files", "size", "cause"),
    [
        (["doubtful/GT/unsure.png"], (90, 20), "is 90x20"),
        (["doubtful/GT/unsure.png", "GT/unsure.png"], SIZE, "Keep only one"),
        (["GT/unsure copy.png"], SIZE, "no photo"),
    ],
)
def test_a_correction_that_cannot_be_used_is_named_and_left(photos, out, files, size, cause):
    label(photos, out)
    for file in files:
        Image.new("L", size, 255).save(out / file)
    [failure] = label(photos, out).failed
    assert cause in failure.error
    assert all(Image.open(out / file).getextrema() == (255, 255) for file in files)


def test_a_mask_that_is_moved_out_takes_its_picture_along(photos, out):
    shutil.move(label(photos, out).kept[0].mask, out / "doubtful/GT")
    assert names(label(photos, out).kept) == ["b"]
    assert len(find_samples(out)) == 1


def test_a_new_threshold_sorts_again_without_the_model_and_is_remembered(photos, out):
    label(photos, out)
    assert not label(photos, out, runner := Bright(), max_doubt=1).doubtful
    assert not label(photos, out, runner).doubtful
    assert names(label(photos, out, runner, max_doubt=0.1).doubtful) == ["unsure"]
    assert not runner.seen


def test_another_models_masks_are_redrawn_only_when_forced(photos, out):
    label(photos, out)
    with pytest.raises(MobileSodError, match=r"other weights \(bright\)"):
        label(photos, out, Bright("other"))
    assert label(photos, out, Bright("other"), force=True).drawn == 3
    assert json.loads((out / "labels.json").read_bytes())["labelled_by"] == "other"


def test_a_stop_at_any_rename_resumes_to_the_same_files(photos, tmp_path, monkeypatch):
    (photos / "b.png").unlink()
    (photos / "b_depth.png").unlink()
    label(photos, whole := tmp_path / "whole/set")
    rename, left = Path.replace, [0]

    def dying(path, target):
        left[0] -= 1
        if left[0] < 0:
            raise KeyboardInterrupt
        return rename(path, target)

    for count in range(11):
        left[0], out = count, tmp_path / f"{count}/set"
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Path, "replace", dying)
            label(photos, out)
        missing = 2 - len(list(out.glob("**/GT/*.png")))
        assert label(photos, out).drawn == missing
        assert contents(out) == contents(whole)


def test_a_killed_command_resumes(cli, photos, out):
    program = (
        "import os, sys, mobile_sod; mobile_sod.label(*sys.argv[1:3], model=sys.argv[3],"
        "progress=lambda task, done, *_: done and os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", program, photos, out, MODEL]).returncode == 9
    done = len(list(out.glob("**/GT/*.png")))
    assert done
    assert f"Labelled {3 - done}." in cli("label", photos, "--model", MODEL, "--out", out).stdout
    assert not list(out.rglob(".partial*"))


def test_a_mask_stays_with_its_photo_when_photos_are_renamed_or_replaced(photos, out):
    label(photos, out)
    (photos / "a.png").rename(photos / "z.png")
    save(photos / "a.png", 9)
    done = label(photos, out)
    assert done.drawn == 1
    assert {each.name: each.source.stem for each in done.kept} == {"a": "z", "a-2": "a", "b": "b"}


STEMS = st.sampled_from(["1", "IMG_1", "1_left", "a", "A", "a-2", "a.jpg", "é", "test-a"])
PLACES = st.sampled_from(["", "test", "train", "x/y", "RGB"])


@settings(max_examples=15)
@given(
    st.lists(st.tuples(PLACES, STEMS, st.sampled_from([".png", ".bmp"])), min_size=2, max_size=6)
)
def test_whatever_the_names_each_photo_has_its_own_mask_and_depth(tmp_path_factory, files):
    root, seeds = tmp_path_factory.mktemp("names"), {}
    for seed, (place, stem, suffix) in enumerate(files):
        seeds[save(root / "in" / place / f"{stem}{suffix}", seed)] = seed
    with_depth = root / "in/only/1.png"
    seeds[save(with_depth, 20)] = 20
    scene(20)[1].save(root / "in/only/1_depth.png")
    seeds[save(root / "in/only-1_left.png", 21)] = 21
    sources = {p.photo: p.source for p in label(root / "in", root / "out", max_doubt=1).kept}
    samples = find_samples(root / "out")
    assert len(samples) == len(seeds)
    for sample in samples:
        source = sources[sample.photo]
        assert sample.photo.read_bytes() == source.read_bytes()
        assert bool(sample.depth) == (source == with_depth)
        truth = np.asarray(scene(seeds[source])[2]) > 128
        assert np.mean(read_label(sample, SIZE).inside != truth) < 0.02


@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("RGB/a_depth.png", {}),
        ("RGB/a_disp.npy", {}),
        ("RGB/a.npz", {}),
        ("RGB/a_depth.png", {"depth_format": "disparity"}),
        ("depth/a.png", {}),
    ],
)
def test_depth_reads_in_the_set_as_it_did_beside_its_photo(
    tmp_path, out, file, options, orientation
):
    photo, depth, _ = scene(0)
    (exif := Image.Exif())[0x112] = orientation
    for folder in ("RGB", "depth"):
        (tmp_path / "in" / folder).mkdir(parents=True)
    photo.save(source := tmp_path / "in/RGB/a.jpg", exif=exif)
    values, path = np.asarray(depth).astype(np.uint16) * 10 + 500, tmp_path / "in" / file
    writers = {".npy": np.save, ".npz": np.savez, ".png": lambda p, v: Image.fromarray(v).save(p)}
    writers[path.suffix](path, values)
    label(tmp_path / "in", out, max_doubt=1, **options)
    [sample] = find_samples(out)
    expected = channel(Sample(source, path, None, options.get("depth_format", "auto")))
    assert expected.any()
    assert np.array_equal(channel(sample), expected)


def test_depth_inside_a_photo_and_depth_that_comes_later_are_carried(tmp_path, out):
    photo, depth, _ = scene(0)
    save(tmp_path / "in/plain.png", 1)
    (tmp_path / "in/a.jpg").write_bytes(gdepth(np.asarray(photo), 5 - np.asarray(depth) / 80))
    label(tmp_path / "in", out)
    assert [channel(each).any() for each in find_samples(out)] == [True, False]
    (tmp_path / "maps").mkdir()
    depth.save(tmp_path / "maps/plain.png")
    assert label(tmp_path / "in", out, depth=tmp_path / "maps").drawn == 0
    assert all(channel(each).any() for each in find_samples(out))


def test_unusable_depth_is_left_behind_and_said(photos, out):
    (photos / "a_depth.png").write_bytes(b"not a picture")
    said = []
    done = label(photos, out, progress=lambda *report: said.append(report))
    assert done.kept[0].depth is None
    assert any("a_depth.png" in report[-1] for report in said)
    assert [each[1:3] for each in said if each[0] == "Labelling"] == [(n, 3) for n in range(4)]


def test_a_set_inside_the_photos_folder_is_not_labelled_again(photos):
    label(photos, photos / "set")
    again = label(photos, photos / "set")
    assert (again.drawn, again.skipped, again.failed) == (0, {}, [])


def test_what_is_refused_changes_nothing(photos, tmp_path, out):
    theirs = write_data_set(tmp_path / "theirs", 2)
    label(photos, out)
    before = contents(tmp_path)
    for folder, target, options, cause in [
        (photos, theirs, {}, "not empty"),
        (theirs / "RGB", theirs, {}, "holds the photos"),
        (out / "RGB", out, {}, "holds the photos"),
        (photos, photos / "a.png", {}, "not a folder"),
        (photos / "a.png", tmp_path / "new", {}, "not a folder"),
        (photos, out, {"accept": ["unsure", "nobody"]}, "no picture named nobody"),
        (photos, out, {"max_doubt": float("nan")}, "from 0 to 1"),
    ]:
        with pytest.raises(MobileSodError, match=cause):
            label(folder, target, **options)
    assert contents(tmp_path) == before


def test_the_command_names_bad_photos_and_its_set_trains_and_evaluates(cli, photos, out, tmp_path):
    (photos / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    (photos / "notes.txt").write_text("")
    result = cli("label", photos, "--model", MODEL, "--out", out, "--max-doubt", 1, fails=True)
    assert "broken.jpg" in result.stderr
    assert "notes.txt" in result.stdout
    assert f"model-labelled masks, by {MODEL}" in cli("evaluate", "--data", out).stdout
    training = mobile_sod.train(
        "pocketsal", init="pocketsal", data=out, out=tmp_path / "run", epochs=1, batch_size=2
    )
    [found] = training.data
    assert (found.pictures, found.with_depth, found.labelled_by) == (3, 3, MODEL)


@pytest.mark.parametrize("model", [MODEL, None], ids=["pocketsal", "studiosal by default"])
def test_a_shipped_model_labels_a_real_photo_without_any_extra(tmp_path, out, model):
    from skimage.data import astronaut

    (tmp_path / "in").mkdir()
    ImageOps.fit(Image.fromarray(astronaut()), (300, 400)).save(tmp_path / "in/a.jpg")
    program = (
        "import sys; sys.modules.update(dict.fromkeys(sys.argv.pop(1).split()));"
        "from mobile_sod.cli import main; main()"
    )
    extras = "torch scipy cv2 msgspec jinja2 yaml safetensors av"
    options = ["--out", out, "--max-doubt", "1", *(["--model", model] if model else [])]
    command = [sys.executable, "-c", program, extras, "label", tmp_path / "in", *options]
    subprocess.run(command, check=True)
    record = json.loads((out / "labels.json").read_bytes())
    assert record["labelled_by"] == (model or "studiosal-int8")
    mask = Image.open(out / "GT/a.png")
    assert mask.getpixel((110, 90)) > 200
    assert mask.getpixel((200, 10)) < 50
