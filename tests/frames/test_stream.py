import numpy as np
import pytest
from PIL import Image
from skimage import data as samples

from benchmarks.video import flickers, moving_scores
from mobile_sod.data.datasets import find_samples
from mobile_sod.frames.settings import Settings
from tests.frames.test_subjects import X, Y, disc, iou, painted, sees_red


@pytest.fixture(scope="module")
def pairs(data):
    chosen = find_samples(data / "ecssd-val")[::200]
    return [(Image.open(each.photo), Image.open(each.mask).convert("L")) for each in chosen]


def test_the_mask_of_a_shaking_clip_holds_still(predictor, pairs):
    single, steadied = np.mean([flickers(predictor, photo, 10) for photo, _ in pairs], 0)
    assert steadied < 0.5 * single


def test_a_moving_subject_scores_no_worse(predictor, pairs):
    scenery = Image.fromarray(samples.gravel()).convert("RGB")
    single, steadied = np.mean([moving_scores(predictor, *p, scenery, 0.04) for p in pairs], 0)
    assert steadied > single - 0.005  # So few clips give the S-measure only that closely.


@pytest.mark.parametrize("step", [4, 15, 60])
def test_a_moving_subject_leaves_no_trail(step):
    stream = sees_red().stream()
    for x in range(70, 70 + 5 * step, step):
        mask = stream.predict(painted(truth := disc(x, 150, 60)))
    assert iou(mask > 0.5, truth) > 0.95
    assert mask[~disc(x, 150, 68)].max() < 0.1


@pytest.mark.parametrize(("step", "expected"), [(0, 0.9), (20, 0.6)])
def test_a_change_of_mind_is_damped_unless_the_subject_is_quick(step, expected):
    """Red, which the stand-in reads, drops in the last frame, and green keeps the brightness."""
    stream = sees_red().stream(Settings(refine=False))
    for number, redness in enumerate([1, 1, 1, 1, 0.6]):
        subject = disc(x := 150 + step * number, 150, 60)
        photo = painted(redness * subject)
        photo[~subject, 1] = (90 + 80 * np.sin(X / 15) * np.sin(Y / 15))[~subject]
        photo[subject, 1] += round((1 - redness) * 130)
        mask = stream.predict(photo)
    assert mask[150, x] == pytest.approx(expected, abs=0.08)


def test_a_cut_starts_afresh(predictor, photo):
    stream, after = predictor.stream(), samples.astronaut()[::4, ::4]
    for _ in range(3):
        stream.predict(photo)
    assert np.array_equal(stream.predict(after), predictor.stream().predict(after))


def test_the_picked_subject_is_followed_away_from_the_point():
    stream = sees_red().stream(Settings(at=(60, 60)))
    for x in range(60, 340, 20):
        mask = stream.predict(painted((chosen := disc(x, 60, 35)) | disc(90, 200, 80)))
    assert iou(mask > 0.5, chosen) > 0.9


def test_each_frame_may_bring_its_depth(predictor, photo, metres):
    stream = predictor.stream(Settings(raw=True))
    assert np.array_equal(stream.predict(photo, metres), predictor.predict(photo, metres))
    assert stream.found
    stream.reset()
    assert np.array_equal(stream.predict(photo), predictor.predict(photo))
    assert not stream.predict(np.zeros((120, 160, 3), np.uint8)).any()
    assert not stream.found
