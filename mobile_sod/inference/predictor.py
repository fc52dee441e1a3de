"""From a photo and its depth to a mask of the photo's size."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mobile_sod.errors import MobileSodError
from mobile_sod.frames import compose, edges
from mobile_sod.frames.channel import near_is_bright, to_channel
from mobile_sod.frames.depth import load_depth
from mobile_sod.frames.embedded import find_embedded
from mobile_sod.frames.photo import Photo, Source, load_photo, squash
from mobile_sod.frames.settings import DepthFormat, Settings
from mobile_sod.runtimes.runner import Mask, Pixels, Runner

DEFAULTS = Settings()


@dataclass(frozen=True)
class Frame:
    photo: Photo
    preview: Image.Image
    image: Pixels
    depth: Pixels
    depth_source: str
    """Which depth this is, or why there is none."""

    @property
    def blank(self) -> bool:
        """One flat colour and no depth. A model has only its habits to go on."""
        corner = self.image[0, 0]
        return (
            all((self.image[::step] == corner).all() for step in (64, 1)) and not self.depth.any()
        )


@dataclass(frozen=True)
class Result:
    picture: Image.Image
    """Upright, with the photo's colour profile in its `info` and no other metadata."""
    depth_source: str


class Predictor:
    """Photos and depth are paths, PIL images or arrays. Safe to call from several threads."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner

    def predict(
        self,
        photo: Source,
        depth: Source | None = None,
        *,
        refine: bool = True,
        use_depth: bool = True,
        depth_format: DepthFormat | str = DepthFormat.AUTO,
    ) -> Mask:
        """The object's probability, float32 in 0..1, of the upright photo's (height, width).

        Without `depth`, the depth inside the photo's file is used, if there is any.
        """
        return self._mask(self._frame(photo, depth, use_depth, depth_format), refine, np.float32)

    def render(
        self, photo: Source, depth: Source | None = None, settings: Settings = DEFAULTS
    ) -> Result:
        """The mask, cut-out, overlay or blur that `mobile-sod predict` writes."""
        frame = self._frame(photo, depth, settings.use_depth, settings.depth_format)
        mask = Image.fromarray(self._mask(frame, settings.refine, np.uint8))
        return Result(compose.finish(frame.photo, mask, settings), frame.depth_source)

    def model_inputs(
        self,
        photo: Source,
        depth: Source | None = None,
        *,
        use_depth: bool = True,
        depth_format: DepthFormat | str = DepthFormat.AUTO,
    ) -> tuple[Pixels, Pixels]:
        """Exactly what `predict` feeds to the runner."""
        frame = self._frame(photo, depth, use_depth, depth_format)
        return frame.image, frame.depth

    def _mask(self, frame: Frame, refine: bool, dtype: type[edges.Level]) -> NDArray[edges.Level]:
        small, photo = self.runner.run(frame.image, frame.depth), frame.photo
        if frame.blank:
            small = np.zeros_like(small)
        if refine:
            mask = edges.refine(small, photo, frame.preview, frame.image, dtype)
        else:
            mask = edges.bilinear(small, photo.pixels.size, dtype)
        if photo.alpha:  # What cannot be seen is not the object.
            opacity = np.asarray(photo.alpha) / np.float32(255)
            np.multiply(mask, opacity, out=mask, casting="unsafe")
        return mask

    def _frame(
        self, source: Source, depth: Source | None, use_depth: bool, form: DepthFormat | str
    ) -> Frame:
        contract, photo = self.runner.contract, load_photo(source)
        channel, about = None, "no depth"
        if use_depth:
            channel, about = self._depth_channel(photo, depth, DepthFormat(form))
        if channel is None:
            if not contract.depth_optional:
                raise MobileSodError(
                    f"{photo.name} has {about}, and {self.runner.path.name} was trained to need "
                    "it. Give it depth, or use a shipped model."
                )
            channel = np.zeros((contract.input_size, contract.input_size), np.uint8)
        preview = photo.preview()
        return Frame(photo, preview, squash(preview, contract.input_size), channel, about)

    def _depth_channel(
        self, photo: Photo, source: Source | None, form: DepthFormat
    ) -> tuple[Pixels | None, str]:
        try:
            depth = find_embedded(photo) if source is None else load_depth(source, photo, form)
        except MobileSodError as error:
            if source is not None:
                raise
            # The user asked for no depth by name, and the photo itself is sound.
            return None, f"no depth ({error})"
        if depth is None:
            return None, "no depth"
        values, contract = depth.values, self.runner.contract
        if values.dtype == np.uint8 and contract.depth_optional:
            values = near_is_bright(values.view(np.uint8))
        channel = to_channel(values, contract.input_size)
        if not channel.any():
            return None, f"no depth ({depth.source} is constant or empty)"
        return channel, depth.source
