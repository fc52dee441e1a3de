"""Files that other programs write, which a plain `Image.open` misreads or refuses."""

import struct
import zlib
from io import BytesIO

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from mobile_sod import MobileSodError


@pytest.fixture
def seen(predictor):
    return lambda source: predictor.model_inputs(source)[0]


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(
    ("dtype", "scale"),
    [("u1", 1), ("u2", 257), ("u2", 16), ("f2", 1 / 255), ("f4", 1 / 255), ("f4", 1), ("f8", 1)],
)
def test_a_tiff_of_any_depth(seen, photo, gap, tmp_path, planar, compression, dtype, scale):
    pixels = (np.asarray(photo, float) * scale).astype(dtype)
    tifffile.imwrite(
        path := tmp_path / "a.tif",
        pixels.transpose(2, 0, 1) if planar else pixels,
        photometric="rgb",
        planarconfig="separate" if planar else "contig",
        compression=compression,
    )
    assert gap(seen(path), seen(photo)) < 0.6


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("bits", [10, 12, 14])
def test_fewer_bits_than_the_file_has_room_for(seen, photo, gap, tmp_path, mode, name, bits):
    pixels = np.uint16(photo.convert(mode)) << (bits - 8)
    cv2.imwrite(tmp_path / name, pixels[..., ::-1] if mode == "RGB" else pixels)
    assert gap(seen(tmp_path / name), seen(photo.convert(mode))) < 1


@pytest.mark.parametrize("name", ["a.dng", "a.NEF", "renamed.tif"])
def test_a_raw_file_does_not_pass_for_its_thumbnail(seen, photo, tmp_path, name):
    with tifffile.TiffWriter(tmp_path / name) as file:
        file.write(np.asarray(photo.reduce(4)), photometric="rgb", subfiletype=1, subifds=1)
        file.write(np.uint16(photo)[..., 1], photometric=32803)
    for source in (tmp_path / name, (tmp_path / name).read_bytes()):
        with pytest.raises(MobileSodError, match=r"raw file.*Export it"):
            seen(source)


def test_a_scan_whose_first_page_is_a_thumbnail(seen, photo, tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as file:
        file.write(np.asarray(photo.reduce(4)), photometric="rgb", subfiletype=1)
        file.write(np.asarray(photo), photometric="rgb")
    assert np.array_equal(seen(path), seen(photo))


def test_a_png_with_a_long_history(seen, photo, tmp_path):
    history = PngImagePlugin.PngInfo()
    history.add_itxt("XML:com.adobe.xmp", "<rdf:li>xmp.did:01</rdf:li>" * 100_000, zip=True)
    photo.save(path := tmp_path / "a.png", pnginfo=history)
    assert np.array_equal(seen(path), seen(photo))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_more(seen, photo, options):
    photo.save(file := BytesIO(), "JPEG", **options)
    assert np.array_equal(seen(file.getvalue()[:-2]), seen(file.getvalue()))
    with pytest.raises(MobileSodError, match="cut short"):
        seen(file.getvalue()[:-300])


@pytest.mark.parametrize(("name", "kind"), [("a.mp4", "a video"), ("a.psd", "an editor's")])
def test_what_is_no_picture_is_named_for_what_it_is(seen, tmp_path, name, kind):
    (tmp_path / name).write_bytes(bytes(64))
    with pytest.raises(MobileSodError, match=f"is {kind}.*PNG or JPEG"):
        seen(tmp_path / name)


def test_depth_in_an_npz(predictor, photo, metres, gap, tmp_path):
    path, expected = tmp_path / "a.npz", predictor.model_inputs(photo, metres)[1]
    for contents in ({"z": metres}, {"K": np.eye(3), "depth": metres}, {"disp": 1 / metres}):
        np.savez_compressed(path, **contents)
        assert gap(predictor.model_inputs(photo, path)[1], expected) < 0.1
    np.savez(path, a=metres, b=metres)
    with pytest.raises(MobileSodError, match="Name one 'depth'"):
        predictor.model_inputs(photo, path)


@pytest.mark.parametrize(("height", "cause"), [(14_000, "cut short"), (14_001, "210 megapixels")])
def test_the_limit_is_checked_from_the_header(predictor, photo, height, cause):
    Image.new("1", (8, 8)).save(file := BytesIO(), "PNG")
    content = bytearray(file.getvalue())
    content[16:24] = struct.pack(">II", 15_000, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    for inputs in ([content[:45]], [photo, content[:45]]):
        with pytest.raises(MobileSodError, match=cause):
            predictor.model_inputs(*inputs)
