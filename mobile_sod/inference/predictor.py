"""From a photo and its depth to a mask of the photo's size."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mobile_sod.errors import MobileSodError
from mobile_sod.frames import compose, edges
from mobile_sod.frames.inputs import Frame, read_frame
from mobile_sod.frames.photo import Source
from mobile_sod.frames.settings import DepthFormat, Settings
from mobile_sod.runtimes.runner import Mask, Pixels, Runner

DEFAULTS = Settings()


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
        self,
        photo: Source,
        depth: Source | None = None,
        settings: Settings = DEFAULTS,
        *,
        guessed: bool = False,
    ) -> Result:
        """The mask, cut-out, overlay or blur that `mobile-sod predict` writes.

        A `guessed` depth is one that nobody asked for, which is left out if it is unusable.
        """
        frame = self._frame(photo, depth, settings.use_depth, settings.depth_format, guessed)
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
        if _is_blank(frame):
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
        self,
        source: Source,
        depth: Source | None,
        use_depth: bool,
        form: DepthFormat | str,
        guessed: bool = False,
    ) -> Frame:
        contract = self.runner.contract
        frame = read_frame(
            source,
            depth,
            contract.input_size,
            either_polarity=contract.depth_optional,
            use_depth=use_depth,
            depth_format=form,
            guessed=guessed,
        )
        if not (contract.depth_optional or frame.depth.any()):
            raise MobileSodError(
                f"{frame.photo.name} has {frame.depth_source}, and {self.runner.path.name} was "
                "trained to need it. Give it depth, or use a shipped model."
            )
        return frame


def _is_blank(frame: Frame) -> bool:
    """One flat colour and no depth. A model has only its habits to go on."""
    corner = frame.image[0, 0]
    return all((frame.image[::step] == corner).all() for step in (64, 1)) and not frame.depth.any()
