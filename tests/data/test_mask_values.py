import numpy as np
import pytest
from PIL import Image, ImageFilter
from scipy.ndimage import binary_dilation

import mobile_sod
from mobile_sod import MobileSodError
from mobile_sod.data.datasets import Reading, Split, open_data_sets
from mobile_sod.data.masks import read_label
from mobile_sod.training.store import VOID, decode
from tests.exports import SIZE, border, folders, numbered, save, truth, with_palette

INDICES = range(6)


def samples(root, mask, classes=None):
    folders(root, INDICES, mask)
    return open_data_sets([root], Split.TEST, Reading.of(classes))[0].samples


def labels(*arguments):
    return [read_label(each, SIZE) for each in samples(*arguments)]


INSTANCES = {
    "counted": (1, 2),
    "classes": (15, 8),
    "spread": (127, 255),
    "spread from the top": (255, 85),
    "arbitrary": (37, 201),
    "from one": (2, 3, 1),
    "on white": (1, 2, 255),
    "16 bits": (1001, 26002, 0, np.uint16),
    "16 bits, counted": (1, 2, 0, np.uint16),
    "colours": ((0, 0, 90), (0, 255, 0), (0, 0, 0)),
    "numbers in the red channel": ((1, 0, 0), (2, 0, 0), (0, 0, 0)),
    "colours on white": ((200, 0, 0), (0, 0, 200), (255, 255, 255)),
}


@pytest.mark.parametrize("name", INSTANCES)
def test_every_instance_is_object(tmp_path, name):
    for index, label in enumerate(labels(tmp_path, lambda i: numbered(i, *INSTANCES[name]))):
        assert np.array_equal(label.levels, truth(index) * 255)
        assert label.void is None


def test_hundreds_of_instances_are_not_a_soft_edge(tmp_path):
    numbers = np.kron(np.random.default_rng(0).integers(1, 256, (12, 16)), np.ones((6, 6), int))
    for index, label in enumerate(labels(tmp_path, lambda i: np.uint8(numbers * truth(i)))):
        assert np.array_equal(label.inside, truth(index))


def trimap(index, inside, band, outside):
    return np.select([truth(index), border(index)], [inside, band], outside).astype(np.uint8)


BORDERS = {
    "VOC": lambda index: with_palette(trimap(index, 1, 255, 0)),
    "VOC in colour": lambda index: with_palette(trimap(index, 1, 255, 0)).convert("RGB"),
    "VOC in grey": lambda index: np.where(border(index), 255, numbered(index, 15, 3)).astype("u1"),
    "Oxford's pets": lambda index: trimap(index, 1, 3, 2),
    "matting": lambda index: trimap(index, 255, 128, 0),
    "counted inwards": lambda index: trimap(index, 2, 1, 0),
}


@pytest.mark.parametrize("name", BORDERS)
def test_a_border_is_neither_object_nor_background(tmp_path, name):
    for index, label in enumerate(labels(tmp_path, BORDERS[name])):
        assert np.array_equal(label.inside, truth(index))
        assert np.array_equal(label.void, border(index)) or not border(index).any()


def test_what_a_map_says_in_the_void_changes_no_score_and_training_is_told(tmp_path):
    [first, *_] = samples(tmp_path / "set", BORDERS["VOC"])
    for index in INDICES:
        save(truth(index), tmp_path / f"tight/{index}.png")
        save(truth(index) | border(index), tmp_path / f"loose/{index}.png")
    maps = [tmp_path / "tight", tmp_path / "loose"]
    tight, loose = mobile_sod.evaluate(data=tmp_path / "set", predictions=maps)
    assert tight.scores == loose.scores
    assert (loose.scores.s_measure, loose.scores.mae) == pytest.approx((1, 0))
    assert (decode(first, 96)[2] == VOID).mean() == pytest.approx(border(0).mean(), rel=0.2)


def test_a_thick_ring_is_refused_until_classes_say_what_it_is(tmp_path):
    def nested(index):
        return np.uint8(binary_dilation(truth(index), iterations=8)) + truth(index)

    with pytest.raises(MobileSodError, match=r"0, 1, 2.*trimap.*--classes"):
        labels(tmp_path, nested)
    assert np.array_equal(labels(tmp_path, nested, 2)[0].inside, truth(0))
    assert np.array_equal(labels(tmp_path, nested, "1-2")[0].inside, nested(0) > 0)


@pytest.mark.parametrize("white", [1, 255])
def test_inverted_masks_are_refused_until_classes_say_which_is_the_object(tmp_path, white):
    def inverted(index):
        return np.uint8(~truth(index) * white)

    with pytest.raises(MobileSodError, match=r"inverted.*--classes black"):
        labels(tmp_path, inverted)
    found = [each.inside for each in labels(tmp_path, inverted, "black")]
    assert np.array_equal(found, list(map(truth, INDICES)))
    assert np.array_equal(labels(tmp_path, inverted, "white")[0].inside, ~truth(0))


@pytest.mark.parametrize("radius", [0.5, 2, 8])
def test_soft_edges_reach_the_loss_as_they_are(tmp_path, radius):
    def soft(index):
        return Image.fromarray(truth(index)).convert("L").filter(ImageFilter.GaussianBlur(radius))

    found = samples(tmp_path, soft)
    assert np.array_equal(read_label(found[0], SIZE).levels, soft(0))
    expected = np.asarray(soft(0).resize((96, 96), Image.Resampling.BILINEAR), int)
    assert abs(decode(found[0], 96)[2] - expected).max() <= 1


def test_a_jpeg_mask_is_not_hundreds_of_instances(tmp_path):
    folders(tmp_path, INDICES, names=("RGB/{}.jpg", "GT/{}.jpg"))
    [found] = open_data_sets([tmp_path], Split.TEST)
    assert np.array_equal(read_label(found.samples[0], SIZE).inside, truth(0))
