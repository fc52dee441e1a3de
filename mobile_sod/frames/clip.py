"""Reading a video: its frames upright and in RGB, its sound, and what is missing from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter
from PIL import Image

from mobile_sod.errors import MobileSodError
from mobile_sod.frames.decoding import TURNS, reading
from mobile_sod.frames.tone import tone_map

# FFmpeg would also follow a playlist, under any name, to other files and to the network.
ONLY_CLIPS = {"format_whitelist": "mov,matroska,avi,mpegts", "protocol_whitelist": "none"}
MAX_PIXELS = 8192 * 4352
ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
"""EXIF's numbers, by the signs of a display matrix."""
UNSPECIFIED, BT709 = 2, 1
SCALING = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
"""Without the last two, FFmpeg's RGB is up to two levels too dark."""
SLACK_SECONDS = 0.25
"""A whole clip's header may promise this much more than it holds."""


@contextmanager
def open_clip(path: Path) -> Iterator["Clip"]:
    with reading(path):
        file = path.open("rb")
    with file:
        try:
            container = av.open(file, "r", container_options=ONLY_CLIPS)
        except (av.FFmpegError, OSError) as error:
            raise _unreadable(path) from error
        with container:
            yield Clip(container, path)


def _unreadable(path: Path) -> MobileSodError:
    return MobileSodError(
        f"{path} is cut off or damaged, or is not an MP4, MOV, MKV, WebM, AVI or MTS video. "
        "No frame of it can be read. Copy it again."
    )


class _Demuxer:
    def __init__(self, container: av.container.InputContainer, path: Path) -> None:
        video = container.streams.best("video")
        if not isinstance(video, av.VideoStream) or not video.codec_context:
            raise MobileSodError(f"{path} has no picture that can be decoded. Save it as H.264.")
        if video.codec_context.width * video.codec_context.height > MAX_PIXELS:
            raise MobileSodError(f"{path} is over the limit of 8K. Scale it down.")
        self.container, self.video = container, video
        # An iPhone's spatial sound has no decoder, and comes with a stereo track.
        self.sounds = [each for each in container.streams.audio if each.codec_context]
        rate = video.guessed_rate or Fraction(30)
        self.rate = Fraction(rate.numerator, rate.denominator)
        self._faults, self._end, self._video_end = 0, 0.0, 0.0
        self.damage: str | None = None
        """Known once all the items have been read."""
        video.codec_context.thread_type = "AUTO"

    def _demuxed(self) -> Iterator[av.VideoFrame | av.Packet[Any]]:
        """Frames, and the sounds' packets as they are, for as long as the file can be read."""
        try:
            for packet in self.container.demux(self.video, *self.sounds):
                if not packet.size:
                    continue
                self._faults += packet.is_corrupt
                ticks = packet.dts if packet.pts is None else packet.pts
                end = float(((ticks or 0) + (packet.duration or 0)) * packet.time_base)
                self._end = max(self._end, end)
                if packet.stream is self.video:
                    self._video_end = max(self._video_end, end)
                    yield from self._decoded(packet)
                elif ticks is not None and not packet.is_corrupt:
                    yield packet
        except (av.FFmpegError, OSError):
            self._faults += 1
        yield from self._decoded(None)
        self.damage = self._damage()

    def _decoded(self, packet: av.Packet[Any] | None) -> list[av.VideoFrame]:
        try:
            frames = self.video.codec_context.decode(packet)
        except av.FFmpegError:
            self._faults += 1
            return []
        self._faults += sum(frame.is_corrupt for frame in frames)
        return frames

    @property
    def seconds(self) -> float:
        """As the header has it."""
        if self.video.duration and self.video.time_base:
            return float(self.video.duration * self.video.time_base)
        return (self.container.duration or 0) / av.time_base

    def _damage(self) -> str | None:
        held = self._video_end if self.video.duration else self._end
        if held < self.seconds - SLACK_SECONDS:
            return f"the clip is cut off after {held:.1f} of its {self.seconds:.1f} seconds"
        return "some of the clip's frames are damaged or cut off" if self._faults else None


class Clip(_Demuxer):
    def __init__(self, container: av.container.InputContainer, path: Path) -> None:
        super().__init__(container, path)
        # Only a decoded frame says for sure how large it is, and which way up.
        items, sounds = self._demuxed(), []
        while not isinstance(first := next(items, None), av.VideoFrame):
            if first is None:
                raise _unreadable(path)
            sounds.append(first)
        self.items = chain(sounds, [first], items)
        """To be gone through once."""
        matrix = first.side_data.get("DISPLAYMATRIX")
        corners = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]] if matrix else np.zeros(4)
        self._orientation = ORIENTATIONS.get(tuple(np.sign(corners).tolist()), 1)
        self.size = self._turned((first.width, first.height))
        """Upright."""
        ratio = self.video.sample_aspect_ratio or Fraction(1)
        self.pixel_aspect = Fraction(*self._turned((ratio.numerator, ratio.denominator)))
        self._tone_map = tone_map(first.color_trc)
        self.primaries, self.transfer = (
            BT709 if self._tone_map or each == UNSPECIFIED else each
            for each in (first.color_primaries, first.color_trc)
        )
        """Of the pictures that it gives."""
        # Where the file does not say, players take HD for BT.709, and FFmpeg's scaler does not.
        guess = first.colorspace == UNSPECIFIED and min(self.size) > 576
        self._matrix = Colorspace.ITU709 if guess else None
        self._scalers: dict[tuple[int, int], VideoReformatter] = {}

    def picture(self, frame: av.VideoFrame, size: tuple[int, int]) -> Image.Image:
        """Upright RGB of that size."""
        stored = self._turned(size)
        scaler = self._scalers.setdefault(size, VideoReformatter())
        plane = scaler.reformat(
            frame, *stored, "rgb24", src_colorspace=self._matrix, interpolation=SCALING
        ).planes[0]
        picture = Image.frombytes("RGB", stored, memoryview(plane), "raw", "RGB", plane.line_size)
        if self._tone_map:
            picture = picture.filter(self._tone_map)
        return picture.transpose(TURNS[self._orientation]) if self._orientation > 1 else picture

    def _turned(self, size: tuple[int, int]) -> tuple[int, int]:
        return size[::-1] if self._orientation > 4 else size
