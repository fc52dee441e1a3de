"""From a photo and its depth to a mask of the photo's size, and to the subjects in it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mobile_sod.frames import compose
from mobile_sod.frames.inputs import Frame
from mobile_sod.frames.photo import Source
from mobile_sod.frames.settings import DEFAULTS, DepthFormat, Settings
from mobile_sod.inference import clean_up, second_look
from mobile_sod.inference.long_photos import best_view
from mobile_sod.inference.looking import enlarged, frame_for, hide_transparent
from mobile_sod.inference.second_look import placed
from mobile_sod.inference.stream import Stream
from mobile_sod.inference.subjects import Subject, find_subjects, subject_at
from mobile_sod.runtimes.runner import Mask, Pixels, Runner


@dataclass(frozen=True)
class Result:
    picture: Image.Image
    """Upright, with the photo's colour profile in its `info` and no other metadata."""
    depth_source: str
    subjects: list[Subject]
    """Those that it shows, the largest first. With none, nothing was found."""


class Predictor:
    """Photos and depth are paths, a file's bytes, PIL images or arrays. Without `depth`, that
    inside the photo's file is used, if there is any. Safe to call from several threads."""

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
        """The raw probability, float32 in 0..1, of the upright photo's (height, width)."""
        frame = frame_for(self.runner, photo, depth, _reading(use_depth, depth_format))
        window, part, small = best_view(self.runner, frame)
        mask = placed(enlarged(small, part, refine, np.float32), window, frame.photo.pixels.size)
        return hide_transparent(mask, frame.photo)

    def subjects(
        self,
        photo: Source,
        depth: Source | None = None,
        *,
        use_depth: bool = True,
        depth_format: DepthFormat | str = DepthFormat.AUTO,
    ) -> list[Subject]:
        """Each with its clean mask, box, area and confidence, the largest first."""
        return self.render(photo, depth, _reading(use_depth, depth_format)).subjects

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
        frame = frame_for(self.runner, photo, depth, settings, guessed=guessed)
        size, name = frame.photo.pixels.size, frame.photo.name
        settings.require_at_within(size, name)
        window, part, small = best_view(self.runner, frame)
        if settings.clean:
            alpha = self._clean_alpha(part, small)
        else:
            alpha = enlarged(small, part, settings.refine, np.uint8)
        mask = Image.fromarray(hide_transparent(placed(alpha, window, size), frame.photo))
        subjects = find_subjects(mask, placed(small, window, size), frame.depth)
        if subjects and (settings.at or settings.largest):
            subjects = [subject_at(subjects, settings.at, name) if settings.at else subjects[0]]
            mask = subjects[0].mask_picture()
        return Result(compose.finish(frame, mask, settings), frame.depth_source, subjects)

    def stream(self, settings: Settings = DEFAULTS) -> Stream:
        """For the frames of one camera or clip, in order."""
        return Stream(self.runner, settings)

    def model_inputs(
        self,
        photo: Source,
        depth: Source | None = None,
        *,
        use_depth: bool = True,
        depth_format: DepthFormat | str = DepthFormat.AUTO,
    ) -> tuple[Pixels, Pixels]:
        """Exactly what `predict` feeds to the runner."""
        frame = frame_for(self.runner, photo, depth, _reading(use_depth, depth_format))
        return frame.image, frame.depth

    def _clean_alpha(self, frame: Frame, small: Mask) -> NDArray[np.uint8]:
        whole = frame.photo.pixels
        first = second_look.Look((0, 0, *whole.size), frame, small, clean_up.bodies(small))
        look = second_look.closer(self.runner, first)
        alpha = enlarged(clean_up.settled(look.mask, look.body), look.frame, True, np.uint8)
        clean_up.drop_strays(alpha)
        return placed(alpha, look.window, whole.size)


def _reading(use_depth: bool, depth_format: DepthFormat | str) -> Settings:
    return Settings(use_depth=use_depth, depth_format=DepthFormat(depth_format))
