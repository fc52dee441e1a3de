"""Clean-up, subjects and the second look, with stand-in models whose errors are known."""

from numbers import Number
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image, ImageFilter
from scipy.ndimage import label

import mobile_sod
from benchmarks.subjects import measures
from mobile_sod import MobileSodError
from mobile_sod.contract import Extent
from mobile_sod.data.datasets import find_samples
from mobile_sod.data.masks import read_mask
from mobile_sod.frames.settings import Settings
from mobile_sod.inference.predictor import Predictor
from mobile_sod.inference.regions import Pieces

Y, X = np.mgrid[:300, :400]


def disc(x, y, radius):
    return np.hypot(X - x, Y - y) < radius


def painted(redness):
    """A photo in which `sees_red` finds that probability."""
    return np.uint8(np.dstack([255 * np.asarray(redness, float), 0 * X + 90, 0 * X + 90]))


def sees_red(side=352, cells=176, red=255):
    def run(image, _):
        share = Image.fromarray(image[..., 0] / np.float32(red))
        return np.asarray(share.resize((cells, cells), Image.Resampling.BOX))

    contract = SimpleNamespace(image=Extent.of(side), depth=None, depth_optional=True)
    return Predictor(SimpleNamespace(contract=contract, path=Path(), run=run))


def iou(first, second):
    return np.sum(first & second) / np.sum(first | second)


LARGE, SMALL = disc(110, 170, 90), disc(320, 70, 45)
TWO = painted(LARGE | SMALL)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=14), fill=st.nothing()))
def test_pieces_are_scipys(region):
    expected = label(region, np.ones((3, 3)))[0]
    assert np.array_equal(Pieces(region).numbered(), expected)
    assert Pieces(region).areas.tolist() == np.bincount(expected.ravel())[1:].tolist()


@pytest.mark.parametrize(("side", "cells"), [(288, 144), (352, 352)])
def test_subjects_come_largest_first_and_share_the_mask(side, cells):
    model = sees_red(side, cells)
    large, small = model.subjects(painted(LARGE + 0.8 * SMALL))
    assert large.box == pytest.approx((21, 81, 200, 260), abs=3)
    assert small.box == pytest.approx((276, 26, 365, 115), abs=3)
    assert (large.area, small.area) == pytest.approx((LARGE.sum(), SMALL.sum()), rel=0.03)
    assert (large.confidence, small.confidence) == pytest.approx((1, 0.8), abs=0.03)
    whole = model.render(painted(LARGE + 0.8 * SMALL)).picture
    assert np.abs(255 * (large.mask + small.mask) - whole).max() < 1


def test_a_point_or_the_size_picks_one():
    def picked(**choice):
        return np.asarray(sees_red().render(TWO, None, Settings(**choice)).picture) > 127

    assert iou(picked(largest=True), LARGE) > 0.97
    assert iou(picked(at=(320, 70)), SMALL) > 0.97
    assert iou(picked(at=(369, 70)), SMALL) > 0.97  # A finger just beside it.
    assert picked(at=(320, 70), crop=True).shape == pytest.approx((90, 90), abs=5)
    with pytest.raises(MobileSodError, match="no subject at 390,290"):
        picked(at=(390, 290))


def test_a_point_is_in_the_upright_photo(save_turned, tmp_path):
    path = save_turned(TWO, tmp_path / "a.png", 6)
    (subject,) = sees_red().render(path, None, Settings(at=(320, 70))).subjects
    assert iou(subject.mask > 0.5, SMALL) > 0.97


def test_depth_parts_two_that_touch_but_not_one_that_leans():
    front, back = disc(140, 150, 90), disc(270, 150, 80)
    model, photo = sees_red(), painted(front | back)
    near, far = model.subjects(photo, np.select([front, back], [1.0, 2.0], 5.0))
    assert min(iou(near.mask > 0.5, front), iou(far.mask > 0.5, back & ~front)) > 0.95
    assert len(model.subjects(photo)) == 1
    assert len(model.subjects(photo, np.where(front | back, 1 + X / 200, 5.0))) == 1


def test_the_body_is_solid_the_speck_gone_the_hole_open_and_the_hair_soft():
    body, hole, speck = disc(190, 170, 120), disc(240, 200, 20), disc(370, 30, 10)
    hair = disc(190, 170, 129) & ~body & (Y < 100)
    photo = painted(np.select([hole, disc(150, 170, 55), body | speck, hair], [0, 0.6, 1, 0.4]))
    clean, raw = (
        np.asarray(sees_red().render(photo, None, Settings(raw=each)).picture)
        for each in (False, True)
    )
    assert raw[170, 150] < 220 < raw[30, 370]
    assert (clean[disc(150, 170, 60)] == 255).all()
    assert not clean[speck | disc(240, 200, 15)].any()
    assert 25 < np.median(clean[hair]) < 128


def test_doubt_alone_is_nothing_found():
    model, photo = sees_red(), painted(0.6 * LARGE)
    result = model.render(photo, None, Settings(largest=True, crop=True))
    assert (result.subjects, result.picture.getbbox()) == ([], None)
    assert model.predict(photo)[170, 110] > 0.5


def test_a_small_subject_is_seen_again_from_closer():
    """Its arm is finer than the model's cells, and too faint for the edges' refinement."""
    truth = disc(300, 100, 22) | ((abs(Y - 95) < 3) & (abs(X - 320) < 30))
    model, photo = sees_red(cells=32, red=2), painted(truth / 127)
    (subject,) = model.subjects(photo)
    assert iou(subject.mask > 0.5, truth) > iou(model.predict(photo) > 0.5, truth) + 0.05


@pytest.mark.parametrize("rest", [Y > 100, Y < 100, X > 200, X < 200])
def test_the_closer_window_never_cuts_a_subject_straight(rest):
    """From closer, the model also finds a body that runs out of the window."""
    head, model = disc(200, 100, 30), sees_red()
    first, looks = model.runner.run, iter((1, 4))
    model.runner.run = lambda image, depth: (first(image, depth) * next(looks)).clip(0, 1)
    (subject,) = model.subjects(painted(np.maximum(head, 0.25 * rest)))
    assert iou(subject.mask > 0.5, head) > 0.9


def test_real_cutouts_are_clean_and_no_worse(predictor, data):
    samples = find_samples(data / "ecssd-val")[::40]
    pairs = [(Image.open(each.photo), read_mask(each.mask)) for each in samples]
    raw, clean = (
        np.mean([measures(predictor, *pair, raw=each) for pair in pairs], 0)
        for each in (True, False)
    )
    assert max(clean[:3]) < 0.05 < max(raw[:3])
    assert min(clean[3:5] - raw[3:5]) > -0.01  # So few pictures give the scores only that closely.


def rendered(photo, depth=None, **choices):
    return np.asarray(sees_red().render(photo, depth, Settings(**choices)).picture)


def test_a_background_picture_fills_the_photo_without_stretching(tmp_path):
    scenery = np.zeros((30, 120, 3), np.uint8)
    scenery[:, 35:85] = 0, 0, 200
    Image.fromarray(scenery).save(path := tmp_path / "beach.png")
    result = rendered(TWO, product="cutout", background=str(path))
    assert (result[290] == (0, 0, 200)).all()
    assert np.array_equal(result[170, 110], TWO[170, 110])


def test_the_blur_has_a_strength_and_follows_depth():
    photo = painted(disc(200, 150, 70))
    photo[..., 1] = X // 8 % 2 * 200

    def contrasts(depth=None, **more):
        return rendered(photo, depth, product="blur", **more)[[20, 280], 40:-40, 1].std(1)

    none, slight, strong = (contrasts(blur=each)[0] for each in (0, 8, 30))
    assert none == 100 > 70 > slight > 30 > 5 > strong
    far, near = contrasts(np.where(disc(200, 150, 70) | (Y > 230), 1.0, 5.0), blur=30)
    assert far < 5 < 90 < near


@pytest.mark.parametrize("choices", [{}, {"raw": True}, {"refine": False}])
def test_nearly_transparent_pixels_keep_none_of_the_backgrounds_colours(choices):
    soft = Image.fromarray(LARGE * np.uint8(255)).filter(ImageFilter.GaussianBlur(8))
    photo = painted(np.maximum(np.asarray(soft) / 255, 0.02))
    secret = np.random.default_rng(0).integers(0, 256, X.shape)
    photo[..., 2] = np.where(LARGE, 90, secret)
    result = rendered(photo, product="cutout", **choices)
    faint = (result[..., 3] > 0) & (result[..., 3] < 32)
    assert faint.sum() > 500
    assert np.abs(result[faint, 2] - 90.0).max() < 5
    assert not result[result[..., 3] == 0].any()


def test_no_numpy_scalar_reaches_pillow(predictor, photo, metres, monkeypatch):
    """Some of Pillow's releases refuse them, and others overflow in their small types."""
    seen = set()

    def watch(owner, name):
        original = getattr(owner, name)

        def watched(*arguments, **options):
            for each in (*arguments, *options.values()):
                for value in each if isinstance(each, tuple | list) else [each]:
                    if isinstance(value, Number | np.generic):
                        seen.add((name, isinstance(value, np.generic)))
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, watched)

    for name in ("crop", "resize", "reduce", "paste", "point", "transpose", "putalpha"):
        watch(Image.Image, name)
    watch(Image, "new")
    for blur in (ImageFilter.BoxBlur, ImageFilter.GaussianBlur):
        watch(blur, "__init__")
    small = painted(disc(80, 80, 30) | disc(150, 90, 20))
    large = Image.fromarray(small).resize((1500, 1125))
    for model, picture, at in [(predictor, photo, (80, 60)), (sees_red(), large, (300, 300))]:
        for choices in [
            {"product": "cutout", "background": np.uint8([1, 2, 3]), "at": np.int16(at)},
            {"product": "blur", "blur": np.float32(9), "crop": True},
            {"product": "overlay", "threshold": np.float32(0.5), "refine": False},
        ]:
            mobile_sod.predict(picture, model=model, depth=metres, **choices)
    predictor.stream(Settings("blur", at=np.int16([80, 60]))).render(photo, metres)
    assert {"crop", "resize", "reduce", "paste", "new", "__init__"} <= {name for name, _ in seen}
    assert not [name for name, is_numpy in seen if is_numpy]
