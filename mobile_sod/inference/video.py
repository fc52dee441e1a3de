"""A video's frames through a stream, and into another video."""

from dataclasses import replace
from pathlib import Path

import av
import numpy as np
from PIL import Image

from mobile_sod.frames import compose, edges
from mobile_sod.frames.clip import Clip, open_clip
from mobile_sod.frames.clip_writing import write_clip
from mobile_sod.frames.levels import to_grey_levels
from mobile_sod.frames.photo import Photo
from mobile_sod.frames.settings import Product
from mobile_sod.inference.looking import frame_for
from mobile_sod.inference.predictions import Prediction
from mobile_sod.inference.stream import Stream
from mobile_sod.support.progress import Progress

GUIDE_SIDE = 960
"""A result in colour has its outline fitted to a copy of the frame with at most this side."""


def predict_video(stream: Stream, source: Path, target: Path, progress: Progress) -> Prediction:
    frames, found, settings = 0, False, stream.settings
    mode = "L" if settings.product == Product.MASK else "RGBA" if settings.transparent else "RGB"
    with open_clip(source) as clip, write_clip(target, clip, mode) as writer:
        expected = clip.video.frames or round(clip.seconds * clip.rate)
        for item in clip.items:
            if isinstance(item, av.VideoFrame):
                writer.add_picture(_result(stream, clip, item), item)
                frames, found = frames + 1, found or stream.found
                progress(source.name, frames, max(frames, expected))
            else:
                writer.add_sound(item)
    return Prediction(source, target, found, [], "no depth", frames=frames, damage=clip.damage)


def _result(stream: Stream, clip: Clip, frame: av.VideoFrame) -> Image.Image:
    settings = stream.settings
    squashed = clip.picture(frame, stream.runner.contract.image.size)
    inputs = frame_for(stream.runner, squashed, None, settings)
    small = stream.small_mask(inputs, clip.size)
    if settings.product == Product.MASK:
        # The writer enlarges it. Only a hard edge has to be made at full size.
        mask = Image.fromarray(edges.firm(small) if settings.refine else to_grey_levels(small))
        if settings.threshold is not None:
            mask = mask.resize(clip.size, Image.Resampling.BILINEAR)
        return compose.finish(inputs, mask, settings)
    whole = clip.picture(frame, clip.size)
    if settings.refine:
        guide = Photo(whole.reduce(-(-max(clip.size) // GUIDE_SIDE)), "A frame")
        alpha = edges.refine(small, guide, guide.pixels, inputs.image, np.uint8)
    else:
        alpha = to_grey_levels(small)
    mask = Image.fromarray(alpha).resize(clip.size, Image.Resampling.BILINEAR)
    return compose.finish(replace(inputs, photo=Photo(whole, "A frame")), mask, settings)
