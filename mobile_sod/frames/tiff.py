"""The TIFFs that Pillow misreads or refuses: raw files, thumbnails first, and deep samples."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from mobile_sod.frames.kinds import RAW, not_a_photo
from mobile_sod.frames.limits import require_size

SIGNATURES = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
GREY, RGB = 1, 2


@dataclass(frozen=True)
class Page:
    number: int
    samples: NDArray[Any] | None
    """As they are stored, channels last. None where Pillow reads the page rightly."""
    orientation: int
    profile: bytes | None


def main_page(file: IO[bytes], name: Path | str) -> Page | None:
    """The first that is no thumbnail. None if the file is no TIFF."""
    file.seek(0)
    if (start := file.read(10))[:4] not in SIGNATURES:
        return None
    import tifffile

    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        pages = (each.aspage() for each in tiff.pages)
        page = next((each for each in pages if not each.is_reduced), None)
        if (
            tiff.pages.first.is_dng
            or start[8:] == b"CR"
            or (page is None and tiff.pages.first.subifds)
        ):
            raise not_a_photo(name, RAW)
        page = page or tiff.pages.first
        require_size((page.imagewidth, page.imagelength), name)
        samples = None
        is_deep = page.bitspersample > 8 and (page.samplesperpixel > 1 or page.dtype == np.float16)
        if is_deep and page.photometric in (GREY, RGB) and page.samplesperpixel <= 4:
            samples = _samples(page, name)
        tags = page.tags
        return Page(page.index, samples, tags.valueof(274, 1), tags.valueof(34675))


def _samples(page: Any, name: Path | str) -> NDArray[Any] | None:
    import tifffile

    codecs = tifffile.TIFF
    if page.compression in codecs.DECOMPRESSORS and page.predictor in codecs.UNPREDICTORS:
        samples = page.asarray(maxworkers=1)
        return np.moveaxis(samples, 0, -1) if page.axes[0] == "S" else samples
    if page.dtype.kind == "f":
        raise not_a_photo(name, f"a TIFF of floats with {page.compression.name} compression")
    return None
