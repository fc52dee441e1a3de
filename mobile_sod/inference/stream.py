"""One camera's or clip's frames, one at a time, with a mask that holds still."""

from dataclasses import replace

import numpy as np
from PIL import Image

from mobile_sod.errors import MobileSodError
from mobile_sod.frames import compose
from mobile_sod.frames.inputs import Frame
from mobile_sod.frames.photo import Source
from mobile_sod.frames.settings import DEFAULTS, Settings
from mobile_sod.inference import clean_up
from mobile_sod.inference.looking import enlarged, frame_for, hide_transparent, probability
from mobile_sod.inference.regions import Pieces, Region, spread
from mobile_sod.inference.steadying import Steadier
from mobile_sod.runtimes.runner import Mask, Runner


class Stream:
    """It remembers the last frame, so each camera needs its own, on one thread at a time."""

    def __init__(self, runner: Runner, settings: Settings = DEFAULTS) -> None:
        if settings.crop:
            raise MobileSodError("A video's frames are all of one size. Leave out --crop.")
        self.runner = runner
        self.settings = replace(settings, background=compose.decoded(settings.background))
        self.reset()

    def reset(self) -> None:
        """Forget the frames so far. A cut is noticed without this."""
        self._steadier = Steadier()
        self._followed: Region | None = None
        self.found = False
        """Whether the last frame had a subject."""

    def predict(self, frame: Source, depth: Source | None = None) -> Mask:
        """The subjects' alpha, float32 in 0..1, of the frame's (height, width)."""
        inputs = frame_for(self.runner, frame, depth, self.settings)
        mask = self.small_mask(inputs, inputs.photo.pixels.size)
        mask = enlarged(mask, inputs, self.settings.refine, np.float32)
        return hide_transparent(mask, inputs.photo)

    def render(self, frame: Source, depth: Source | None = None) -> Image.Image:
        """The mask, cut-out, overlay or blur that the settings ask for."""
        inputs = frame_for(self.runner, frame, depth, self.settings)
        mask = self.small_mask(inputs, inputs.photo.pixels.size)
        alpha = enlarged(mask, inputs, self.settings.refine, np.uint8)
        picture = Image.fromarray(hide_transparent(alpha, inputs.photo))
        return compose.finish(inputs, picture, self.settings)

    def small_mask(self, inputs: Frame, size: tuple[int, int]) -> Mask:
        """At the model's size. `size` is that of the frame in which `at` counts pixels."""
        settings = self.settings
        settings.require_at_within(size, "the frame")
        mask = self._steadier.steady(inputs.image, probability(self.runner, inputs)).clip(0, 1)
        body = clean_up.bodies(mask)
        self.found = bool(body.any())
        if picks := settings.at or settings.largest:
            body = self._follow(body, size)
        return clean_up.settled(mask, body) if settings.clean or picks else mask

    def _follow(self, body: Region, size: tuple[int, int]) -> Region:
        """The piece that most overlaps the last one. If none does, one is picked afresh."""
        if self._steadier.frames == 1:
            self._followed = None
        if not self.found:
            return body
        numbers = Pieces(body).numbered()
        if self._followed is not None and (overlap := spread(self._followed, 2) & body).any():
            number = np.bincount(numbers[overlap]).argmax()
        elif self.settings.at:
            (rows, columns), (x, y) = np.nonzero(body), self.settings.at
            across = (columns + 0.5) * size[0] / body.shape[1] - x
            down = (rows + 0.5) * size[1] / body.shape[0] - y
            number = numbers[body][np.hypot(across, down).argmin()]
        else:
            number = np.bincount(numbers[body]).argmax()
        self._followed = np.asarray(numbers == number)
        return self._followed
