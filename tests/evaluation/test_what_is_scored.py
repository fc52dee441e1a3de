"""Scores against values worked out by hand, and against the same pictures scored another way."""

from dataclasses import asdict
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

import mobile_sod
from converters.parity import check
from mobile_sod.evaluation.scores import score_picture
from mobile_sod.runtimes.litert import LiteRTRunner
from mobile_sod.weights import DEFAULT_FILE
from tests.frames import portraits
from tests.scenes import scene, write_data_set


def test_only_the_pooled_f_sees_that_a_map_is_faint():
    """Each map is perfect once stretched, but no one threshold suits the two as they are."""
    mask = np.zeros((8, 8), bool)
    mask[:2] = True
    faint, bright = (np.where(mask, *levels).astype(np.uint8) for levels in ((60, 0), (255, 120)))
    scores = (score_picture(faint, mask) + score_picture(bright, mask)).scores()

    precision = (1 + 1 / 4) / 2  # At the best threshold, 60, where the recall is 1.
    assert scores.max_f_pooled == pytest.approx(1.3 * precision / (0.3 * precision + 1))
    assert (scores.max_f, scores.mae) == pytest.approx((1, 0))


def test_without_depth_means_without_that_inside_a_photo_too(tmp_path):
    photo, depth, mask = scene(0)
    portrait = portraits.gdepth(photo, 5 - np.asarray(depth) / 64)
    for name in ("portrait", "plain"):
        (tmp_path / name / "RGB").mkdir(parents=True)
        (tmp_path / name / "GT").mkdir()
        mask.save(tmp_path / name / "GT/0.png")
    (tmp_path / "portrait/RGB/0.jpg").write_bytes(portrait)
    Image.open(BytesIO(portrait)).save(tmp_path / "plain/RGB/0.png")

    def scores(name, **options):
        return mobile_sod.evaluate(data=tmp_path / name, **options)[0].scores

    assert scores("portrait", use_depth=False) == scores("plain") != scores("portrait")


def test_parity_scores_a_file_and_its_reference_as_evaluate_does(tmp_path, monkeypatch):
    fetch = LiteRTRunner.fetch
    monkeypatch.setattr(LiteRTRunner, "fetch", lambda self: np.roll(fetch(self), 20, 1))
    monkeypatch.setattr(check, "first_departure", lambda *_: None)  # It is slow, and not needed.
    root = write_data_set(tmp_path, 3)
    for path in root.glob("*/*"):  # The two verbs shrink a mask differently, but enlarge it alike.
        Image.open(path).resize((256, 192), Image.Resampling.NEAREST).save(path)
    [verdict] = mobile_sod.parity(DEFAULT_FILE, data=root)
    file, reference = mobile_sod.evaluate([DEFAULT_FILE, "pocketsal"], data=root, refine=False)

    assert asdict(verdict.scores) == pytest.approx(asdict(file.scores), abs=0.005)
    assert asdict(verdict.reference_scores) == pytest.approx(asdict(reference.scores), abs=0.005)
    assert verdict.score_changes["s_measure"] < -0.1
