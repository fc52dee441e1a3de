"""Edges and composites, with a stand-in model whose error is known."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter
from scipy.ndimage import binary_dilation

from benchmarks.edges import edge_scores
from mobile_sod.contract import Extent
from mobile_sod.data.datasets import find_samples
from mobile_sod.frames.settings import Product, Settings
from mobile_sod.inference.predictor import Predictor

RED, BLUE = (200, 40, 30), (30, 60, 220)


def answering(mask):
    contract = SimpleNamespace(image=Extent.of(256), depth=None, depth_optional=True)
    small = np.asarray(mask, np.float32)
    return Predictor(SimpleNamespace(contract=contract, path=Path(), run=lambda *_: small))


def red_on_blue(size):
    """A photo, its true mask, and a model whose outline is soft and half a cell out."""
    truth = Image.new("L", size)
    corners = np.array([(0.2, 0.3), (0.9, 0.15), (0.6, 0.5), (0.95, 0.9), (0.3, 0.8)]) * size
    ImageDraw.Draw(truth).polygon(corners.ravel().tolist(), 255)
    photo = Image.new("RGB", size, BLUE)
    photo.paste(RED, mask=truth.filter(ImageFilter.BoxBlur(1)))
    small = truth.rotate(0, translate=(size[0] // 256, 0)).resize((128, 128), Image.Resampling.BOX)
    model = answering(np.asarray(small.filter(ImageFilter.GaussianBlur(0.8))) / 255)
    return photo, np.asarray(truth) > 0, model


@pytest.mark.parametrize(("size", "share"), [((640, 480), 0.4), ((1603, 1201), 0.1)])
def test_the_outline_moves_to_the_photos_edge(size, share):
    photo, truth, model = red_on_blue(size)
    plain, refined = (model.predict(photo, refine=refine) for refine in (False, True))
    assert np.sum((refined > 0.5) != truth) < share * np.sum((plain > 0.5) != truth)
    assert not refined[~binary_dilation(truth, iterations=size[0] // 64)].any()
    assert (
        np.abs(
            np.asarray(model.render(photo, None, Settings(raw=True)).picture) - 255 * refined
        ).max()
        <= 0.51
    )


def test_refinement_beats_bilinear_on_real_photos(predictor, data):
    samples = find_samples(data / "ecssd-val")[::16]
    plain, refined = (
        edge_scores(predictor, samples, refine=each, use_depth=False) for each in (False, True)
    )
    boundary, structure, error = refined - plain
    assert boundary > 0 > error
    assert structure > -0.002  # So few pictures give the S-measure only that closely.


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_picture_has_no_object_whatever_the_model_guesses(level):
    model, blank = answering(np.ones((128, 128))), np.full((120, 160, 3), level, np.uint8)
    assert not model.predict(blank).any()
    blank[50:55, 70:75] = 60
    assert model.predict(blank).all()


def test_a_faint_mask_is_not_stretched(photo):
    faint = np.random.default_rng(0).uniform(0, 0.1, (128, 128))
    assert answering(faint).predict(photo).max() < 0.1


def test_without_refinement_the_mask_is_bilinear(photo):
    small = np.random.default_rng(0).random((64, 64), np.float32)
    expected = np.asarray(Image.fromarray(small).resize(photo.size, Image.Resampling.BILINEAR))
    assert np.abs(answering(small).predict(photo, refine=False) - expected).max() < 1e-5


def test_a_cutout_keeps_nothing_of_the_background():
    photo, _, model = red_on_blue((1603, 1201))
    untouched = photo.copy()
    pixels = np.asarray(model.render(photo, None, Settings(Product.CUTOUT)).picture)
    alpha = pixels[..., 3]
    assert not pixels[alpha == 0].any()
    rim = (alpha > 0) & (alpha < 255)
    blue_before, blue_after = np.asarray(photo)[rim, 2].mean(), pixels[rim, 2].mean()
    assert blue_after - RED[2] < 0.25 * (blue_before - RED[2])
    assert photo == untouched


def test_blur_leaves_the_object_sharp_and_without_a_glow():
    photo, truth, model = red_on_blue((640, 480))
    striped = np.array(photo)
    striped[::2, :, 1] += 30
    result = np.asarray(model.render(striped, None, Settings(Product.BLUR)).picture)
    inside, outside = (~binary_dilation(each, iterations=8) for each in (~truth, truth))
    assert np.array_equal(result[inside], striped[inside])
    assert np.ptp(result[outside, 1]) < 10
    assert result[outside, 0].max() < BLUE[0] + 8


@pytest.mark.parametrize("product", Product)
@pytest.mark.parametrize("level", [0, 0.5, 1])
@pytest.mark.parametrize("size", [(1, 1), (900, 2)])
def test_uniform_masks_and_slivers(photo, product, level, size):
    model = answering(np.full((128, 128), level))
    assert model.render(photo.resize(size), None, Settings(product)).picture.size == size


def test_threshold_background_and_overlay(photo):
    model = answering(np.tile(np.linspace(0, 1, 128), (128, 1)))

    def render(*choices):
        return np.asarray(model.render(photo, None, Settings(*choices, refine=False)).picture)

    hard = render(Product.MASK, None, 0.75)
    assert (hard[:, :119] == 0).all()
    assert (hard[:, 121:] == 255).all()
    kept = hard[..., None] > 0
    assert np.array_equal(render(Product.CUTOUT, BLUE, 0.75), np.where(kept, photo, BLUE))
    tinted = np.where(kept, np.add(photo, (255, 45, 85)) / 2, photo)
    assert np.abs(render(Product.OVERLAY, None, 0.75) - tinted).max() < 1.1


@pytest.mark.parametrize("refine", [False, True])
@pytest.mark.parametrize("product", Product)
def test_the_callers_picture_is_left_as_it_was(predictor, photo, product, refine):
    before = photo.mode, photo.tobytes()
    predictor.render(photo, settings=Settings(product, refine=refine))
    assert (photo.mode, photo.tobytes()) == before
