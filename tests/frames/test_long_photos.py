"""A panorama or a tall screenshot keeps its subject."""

from itertools import islice

import numpy as np
import pytest

import mobile_sod
from benchmarks.long_photos import iou, lengthened
from mobile_sod.data.datasets import find_samples
from tests.frames.test_subjects import sees_red


def test_lengthened_photos_lose_little(data):
    predictor, pairs = mobile_sod.load(), lengthened(find_samples(data / "ecssd-val"))
    ordinary, long = np.mean(
        [[iou(predictor, each) for each in pair] for pair in islice(pairs, 16)], 0
    )
    assert long > ordinary - 0.1


@pytest.mark.parametrize("tall", [False, True])
@pytest.mark.parametrize("columns", [(0, 90), (700, 820), (1930, 2000), (200, 1500)])
def test_a_subject_stays_whole_and_in_its_place(tall, columns):
    photo = np.zeros((200, 2000, 3), np.uint8)
    photo[50:150, slice(*columns), 0] = 255
    photo, predictor = photo.swapaxes(0, int(tall)), sees_red()
    truth = photo[..., 0] > 0

    assert iou(predictor, (photo, truth)) > 0.95
    assert np.sum((predictor.predict(photo) > 0.5) != truth) < 0.05 * truth.sum()
    assert predictor.subjects(photo)[0].confidence > 0.9
