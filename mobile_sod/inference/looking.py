"""The steps that photos and streams share: inputs for a model, its mask, and that at full size."""

import numpy as np
from numpy.typing import NDArray

from mobile_sod.errors import MobileSodError
from mobile_sod.frames import edges
from mobile_sod.frames.edges import Level
from mobile_sod.frames.inputs import Frame, read_frame
from mobile_sod.frames.photo import Photo, Source
from mobile_sod.frames.settings import Settings
from mobile_sod.runtimes.runner import Mask, Runner


def frame_for(
    runner: Runner,
    photo: Source,
    depth: Source | None,
    settings: Settings,
    *,
    guessed: bool = False,
) -> Frame:
    contract = runner.contract
    frame = read_frame(
        photo,
        depth,
        contract.image,
        depth_size=contract.depth,
        either_polarity=contract.depth_optional,
        use_depth=settings.use_depth,
        depth_format=settings.depth_format,
        guessed=guessed,
    )
    if not (contract.depth_optional or frame.depth.any()):
        raise MobileSodError(
            f"{frame.photo.name} has {frame.depth_source}, and {runner.path.name} was "
            "trained to need it. Give it depth, or use a shipped model."
        )
    return frame


def probability(runner: Runner, frame: Frame) -> Mask:
    """At the model's own size. On one flat colour with no depth, a model has only its habits."""
    mask, corner = runner.run(frame.image, frame.depth), frame.image[0, 0]
    is_flat = all((frame.image[::step] == corner).all() for step in (64, 1))
    return np.zeros_like(mask) if is_flat and not frame.depth.any() else mask


def enlarged(mask: Mask, frame: Frame, refine: bool, dtype: type[Level]) -> NDArray[Level]:
    if refine:
        return edges.refine(mask, frame.photo, frame.preview, frame.image, dtype)
    return edges.bilinear(mask, frame.photo.pixels.size, dtype)


def hide_transparent(mask: NDArray[Level], photo: Photo) -> NDArray[Level]:
    """In place. What cannot be seen is not the object."""
    if photo.alpha:
        np.multiply(mask, np.asarray(photo.alpha) / np.float32(255), out=mask, casting="unsafe")
    return mask
