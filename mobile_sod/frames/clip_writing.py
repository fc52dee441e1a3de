"""Writing a video with another's times and sound, and none of its metadata."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from PIL import Image

from mobile_sod.errors import MobileSodError
from mobile_sod.frames.clip import BT709, Clip
from mobile_sod.support.files import atomic


@dataclass(frozen=True)
class Coding:
    codec: str
    pixels: str
    options: dict[str, str]
    if_odd: "Coding | None" = None
    """In its place, for a picture with an odd side."""


@dataclass(frozen=True)
class Container:
    codings: dict[str, Coding]
    """By Pillow's mode."""
    sounds: tuple[str, ...]
    """These are copied as they are. Any other is encoded as the first."""


def _h264(preset: str) -> Coding:
    options = {"crf": "18", "preset": preset}
    return Coding("libx264", "yuv420p", options, Coding("libx264", "yuv444p", options))


# A mask's file is small anyway, and looking ahead would double the time to encode it.
H264 = {"L": _h264("superfast"), "RGB": _h264("veryfast")}
_4444 = "yuva444p10le", {"profile": "4"}
_OR_PRORES = H264 | {"RGBA": Coding("prores_aw", *_4444, Coding("prores_ks", *_4444))}
_QUICK = {"crf": "24", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"}
_VP9 = {
    mode: Coding("libvpx-vp9", pixels, _QUICK)
    for mode, pixels in {"L": "yuv420p", "RGB": "yuv420p", "RGBA": "yuva420p"}.items()
}
_SOUNDS = ("aac", "mp3", "alac", "ac3", "eac3")
CONTAINERS = {
    ".mp4": Container(H264, _SOUNDS),
    ".mov": Container(_OR_PRORES, (*_SOUNDS, "pcm_s16le", "pcm_s16be", "pcm_s24le")),
    ".mkv": Container(_OR_PRORES, (*_SOUNDS, "opus", "vorbis", "flac", "pcm_s16le")),
    ".webm": Container(_VP9, ("opus", "vorbis")),
}
PIXEL_FORMATS = {"L": "gray", "RGB": "rgb24", "RGBA": "rgba"}


@contextmanager
def write_clip(target: Path, like: Clip, mode: str) -> Iterator["ClipWriter"]:
    """`mode` is that of the pictures to come."""
    if (kind := CONTAINERS.get(target.suffix.lower())) is None:
        raise MobileSodError(f"Cannot write {target}. End a video in {', '.join(CONTAINERS)}.")
    if (coding := kind.codings.get(mode)) is None:
        raise MobileSodError(
            f"{target} cannot hold transparency. Use .mov or .webm, or add --background."
        )
    if coding.if_odd and any(side % 2 for side in like.size):
        coding = coding.if_odd
    with atomic(target) as draft:
        try:
            # An absolute path cannot be taken for a protocol's address.
            output = av.open(str(draft.absolute()), "w")
            try:
                writer = ClipWriter(output, like, coding, kind.sounds)
                yield writer
                writer.flush()
            except BaseException:
                with suppress(av.FFmpegError):
                    output.close()
                raise
            output.close()
        except av.FFmpegError as error:
            raise MobileSodError(f"Cannot write {target}: {error.strerror}.") from error


class ClipWriter:
    def __init__(
        self,
        output: av.container.OutputContainer,
        like: Clip,
        coding: Coding,
        sounds: tuple[str, ...],
    ) -> None:
        self._output, self._like, self._scaler = output, like, VideoReformatter()
        self._time_base, self._last_time = like.video.time_base, -1
        video = output.add_stream(
            coding.codec, like.rate, coding.options, time_base=self._time_base
        )
        assert isinstance(video, av.VideoStream)
        self._video, context = video, video.codec_context
        context.width, context.height = like.size
        context.pix_fmt = coding.pixels
        context.colorspace, context.color_range = BT709, ColorRange.MPEG
        context.color_primaries, context.color_trc = like.primaries, like.transfer
        context.sample_aspect_ratio, context.thread_type = like.pixel_aspect, "AUTO"
        self._copied: dict[int, av.AudioStream] = {}
        self._encoded: dict[int, av.AudioStream] = {}
        for sound in like.sounds:
            if sound.codec_context.codec.canonical_name in sounds:
                self._copied[sound.index] = output.add_stream_from_template(sound)
            else:
                layout = "mono" if sound.codec_context.channels == 1 else "stereo"
                codec = "libopus" if sounds[0] == "opus" else "aac"
                encoded = output.add_stream(codec, 48_000, layout=layout)
                assert isinstance(encoded, av.AudioStream)
                self._encoded[sound.index] = encoded

    def add_picture(self, picture: Image.Image, source: av.VideoFrame) -> None:
        """At `source`'s time. A picture of another size than the clip is scaled to it."""
        frame = av.VideoFrame.from_numpy_buffer(np.asarray(picture), PIXEL_FORMATS[picture.mode])
        frame = self._scaler.reformat(
            frame,
            *self._like.size,
            self._video.codec_context.pix_fmt,
            dst_colorspace=Colorspace.ITU709,
            src_color_range=ColorRange.JPEG,
            dst_color_range=ColorRange.MPEG,
            interpolation=Interpolation.BILINEAR | Interpolation.ACCURATE_RND,
        )
        time = source.dts if source.pts is None else source.pts
        # Encoders refuse two frames at one time, which screen recorders do write.
        frame.pts = self._last_time = max(time or 0, self._last_time + 1)
        frame.duration, frame.time_base = source.duration, self._time_base
        self._output.mux(self._video.encode(frame))

    def add_sound(self, packet: av.Packet[Any]) -> None:
        if copy := self._copied.get(packet.stream_index):
            packet.stream = copy
            self._output.mux(packet)
            return
        with suppress(av.InvalidDataError):  # A damaged packet is a moment of silence.
            for frame in packet.decode():
                self._output.mux(self._encoded[packet.stream_index].encode(frame))

    def flush(self) -> None:
        self._output.mux(self._video.encode(None))
        for sound in self._encoded.values():
            self._output.mux(sound.encode(None))
