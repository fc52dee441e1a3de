"""The one path from a photo and its depth to a model's inputs, for every verb."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mobile_sod.contract import Extent
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.channel import Grey, near_is_bright, to_channel
from mobile_sod.frames.depth import load_depth
from mobile_sod.frames.embedded import find_embedded
from mobile_sod.frames.photo import Photo, Source, load_photo, squash
from mobile_sod.frames.settings import DepthFormat


@dataclass(frozen=True)
class Frame:
    photo: Photo
    preview: Image.Image
    image: NDArray[np.uint8]
    depth: Grey
    """All zeros where there is none."""
    depth_source: str
    """Which depth this is, or why there is none."""


def read_frame(
    source: Source,
    depth: Source | None,
    size: int | Extent,
    *,
    depth_size: Extent | None = None,
    either_polarity: bool,
    use_depth: bool = True,
    depth_format: DepthFormat | str = DepthFormat.AUTO,
    guessed: bool = False,
) -> Frame:
    """Without `depth`, that inside the photo's file is used, if there is any.

    Unusable depth is an error only if the user named it, and so not if `depth` was `guessed`.
    `either_polarity` is for a model that takes both: a grey map and its negative are then one.
    """
    photo = load_photo(source)
    depth_size = depth_size or Extent.of(size)
    channel, about, problems = np.zeros(depth_size.shape, np.uint8), "no depth", []
    candidates = [depth, None] if guessed and depth is not None else [depth]
    for candidate in candidates if use_depth else ():
        try:
            if candidate is None:
                found = find_embedded(photo)
            else:
                found = load_depth(candidate, photo, DepthFormat(depth_format))
        except MobileSodError as error:
            if candidate is not None and not guessed:
                raise
            problems.append(str(error))
            continue
        if found:
            values = found.values
            if values.dtype == np.uint8 and either_polarity:
                values = near_is_bright(values.view(np.uint8))
            if (channel := to_channel(values, depth_size)).any():
                about = found.source
                break
            problems.append(f"{found.source} is constant or empty")
    about += "".join(f" ({problem})" for problem in problems)
    preview = photo.preview()
    return Frame(photo, preview, squash(preview, size), channel, about)
