from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from converters.inputs import model_inputs
from mobile_sod import MobileSodError, load
from mobile_sod.data.datasets import Sample, find_samples
from mobile_sod.data.masks import read_map, read_mask
from mobile_sod.data.names import StemIndex
from mobile_sod.frames.decoding import TURNS
from mobile_sod.models.registry import ModelConfig
from mobile_sod.training.store import decode
from tests.scenes import scene, write_data_set


@pytest.mark.parametrize(
    ("folders", "suffixes"),
    [
        (("RGB", "depth", "GT"), (".jpg", ".bmp", ".png")),
        (("train_images", "train_depth", "train_masks"), (".webp", ".png", ".png")),
        (("rgb_images", "depth_images", "mask_images"), (".jpg", ".png", ".png")),
        (("rgb", "Depths", "gt"), (".JPG", ".PNG", ".BMP")),
        (("DUTS-TR-Image", None, "DUTS-TR-Mask"), (".jpeg", None, ".png")),
        (("images", "depth", "ground_truth"), ("_left.jpg", "_depth.png", "_GT.png")),
    ],
)
def test_reads_the_layouts_that_benchmarks_come_in(tmp_path, folders, suffixes):
    write_data_set(tmp_path, 3, folders=folders, suffixes=suffixes)
    for litter in ("._0.jpg", ".DS_Store", "Thumbs.db"):
        (tmp_path / folders[0] / litter).write_bytes(b"x")

    samples = find_samples(tmp_path)

    assert [[path.name[0] for path in sample.files] for sample in samples] == [
        [stem] * (3 if folders[1] else 2) for stem in "012"
    ]


def test_names_unmatched_files_on_both_sides(tmp_path):
    write_data_set(tmp_path, 3)
    (tmp_path / "GT/1.png").rename(tmp_path / "GT/stray.png")
    with pytest.raises(MobileSodError, match=r"nothing for 1\.jpg.*stray\.png"):
        find_samples(tmp_path)


def test_two_files_of_one_stem_are_not_guessed_between(tmp_path):
    write_data_set(tmp_path, 2)
    scene(9)[2].save(tmp_path / "GT/1.bmp")
    with pytest.raises(MobileSodError, match=r"1\.bmp.*1\.png"):
        find_samples(tmp_path)


def test_names_the_missing_folder(tmp_path):
    write_data_set(tmp_path, 2, folders=("RGB", "depth", None))
    with pytest.raises(MobileSodError, match="no mask folder"):
        find_samples(tmp_path)
    assert len(find_samples(tmp_path, labelled=False)) == 2
    assert len(find_samples(tmp_path / "RGB", labelled=False)) == 2


def with_palette(mask, colours):
    picture = Image.fromarray(mask.astype(np.uint8))
    picture.putpalette(colours)
    return picture


def painted(mask, inside, outside):
    return Image.fromarray(np.where(mask[..., None], inside, outside).astype(np.uint8))


MASK_FORMS = {
    "one bit": lambda mask: Image.fromarray(mask),
    "zeros and ones": lambda mask: Image.fromarray(mask.astype(np.uint8)),
    "16 bits": lambda mask: Image.fromarray(mask.astype(np.uint16) * 65535),
    "16 bits holding 255": lambda mask: Image.fromarray(mask.astype(np.uint16) * 255),
    "RGB": lambda mask: painted(mask, (255, 255, 255), (0, 0, 0)),
    "opaque RGBA": lambda mask: painted(mask, (255, 255, 255, 255), (0, 0, 0, 255)),
    "white on transparent": lambda mask: painted(mask, (255, 255, 255, 255), (255, 255, 255, 0)),
    "black on transparent": lambda mask: painted(mask, (0, 0, 0, 255), (0, 0, 0, 0)),
    "dark red palette": lambda mask: with_palette(mask, [0, 0, 0, 128, 0, 0]),
}


@pytest.mark.parametrize("form", MASK_FORMS)
def test_a_mask_means_the_same_however_it_was_saved(tmp_path, form):
    mask = np.asarray(scene(0)[2]) > 0
    MASK_FORMS[form](mask).save(tmp_path / "mask.png")
    assert np.array_equal(read_mask(tmp_path / "mask.png"), mask)


def test_maps_keep_their_levels_at_any_bit_depth(tmp_path):
    levels = np.arange(256, dtype=np.uint8).reshape(16, 16)
    Image.fromarray(levels.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray((levels / 255).astype(np.float32)).save(tmp_path / "float.tiff")
    for name in ("deep.png", "float.tiff"):
        assert np.array_equal(read_map(tmp_path / name), levels)


@pytest.mark.parametrize("as_stored", [False, True])
@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_a_mask_follows_its_rotated_photo(tmp_path, orientation, as_stored):
    photo, _, mask = scene(3)
    (exif := Image.Exif())[274] = orientation
    sample = Sample(tmp_path / "photo.jpg", None, tmp_path / "mask.png")
    photo.save(sample.photo, exif=exif, quality=98)
    (mask if as_stored else mask.transpose(TURNS[orientation])).save(sample.mask)
    pixels, _, label = decode(sample, 64)
    assert np.mean((pixels.mean(2) > 110) == (label > 127)) > 0.98


def test_a_sideways_mask_is_an_error_where_nothing_says_how_to_turn_it(tmp_path):
    photo, _, mask = scene(3)
    sample = Sample(tmp_path / "photo.jpg", None, tmp_path / "mask.png")
    photo.save(sample.photo)
    mask.transpose(TURNS[6]).save(sample.mask)
    with pytest.raises(MobileSodError, match=r"48x64 but .* is 64x48"):
        decode(sample, 64)


def test_a_dent_in_the_opacity_is_not_the_mask(tmp_path):
    mask = scene(0)[2]
    dented = mask.convert("RGBA")
    dented.putpixel((0, 0), (0, 0, 0, 254))
    dented.save(tmp_path / "mask.png")
    assert np.array_equal(read_mask(tmp_path / "mask.png"), np.asarray(mask) > 0)


@pytest.mark.parametrize("name", ["x_left.png", "x_left_depth.png", "X_depth.png"])
def test_a_photo_named_for_its_role_finds_its_depth(name):
    assert StemIndex([Path("y.png"), Path(name)]).find(Path("x_left.jpg")) == Path(name)


@pytest.mark.parametrize("depth", ["inside", "disparity", "far is bright"])
def test_every_verb_feeds_a_model_what_predict_does(request, tmp_path, depth):
    photo, grey, _ = scene(3)
    photo.save(tmp_path / "a.png")
    if depth == "inside":
        sample = Sample(
            next((request.getfixturevalue("data") / "phone").glob("*.heic")), None, None
        )
    elif depth == "disparity":
        np.save(tmp_path / "a.npy", np.asarray(grey, np.float32))
        sample = Sample(tmp_path / "a.png", tmp_path / "a.npy", None, "disparity")
    else:
        Image.fromarray(~np.asarray(grey)).save(tmp_path / "d.png")
        sample = Sample(tmp_path / "a.png", tmp_path / "d.png", None)
    expected = load().model_inputs(sample.photo, sample.depth, depth_format=sample.depth_format)
    config = ModelConfig("pocketsal", len(expected[0]), True)
    assert expected[1].any()
    for found in (decode(sample, config.size)[:2], model_inputs(sample, config)):
        assert all(map(np.array_equal, found, expected))
