"""How still a stream's mask is, and what a video costs in time and memory."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import av
import numpy as np
from PIL import Image

import mobile_sod
from benchmarks import clips
from benchmarks.commands import MOBILE_SOD, cost_of
from benchmarks.figures import Table
from benchmarks.materials import Materials
from benchmarks.predict import compare
from mobile_sod.data.datasets import find_samples
from mobile_sod.evaluation.scores import s_measure
from mobile_sod.frames.clip_writing import H264
from mobile_sod.inference.predictor import Predictor

RATE = 30


def _masks(predictor: Predictor, frames: Sequence[Image.Image]) -> list[list[Image.Image]]:
    """With each frame taken alone, and as one stream. All else is the same."""
    stream = predictor.stream()
    return [[predictor.stream().render(each) for each in frames], list(map(stream.render, frames))]


def flickers(predictor: Predictor, photo: Image.Image, length: int) -> list[float]:
    frames, aligners = zip(*clips.shaking(photo, length), strict=True)
    return [
        clips.flicker(align(mask) for align, mask in zip(aligners, masks, strict=True))
        for masks in _masks(predictor, frames)
    ]


def moving_scores(
    predictor: Predictor, photo: Image.Image, mask: Image.Image, scenery: Image.Image, speed: float
) -> list[float]:
    frames, truths = zip(*clips.crossing(photo, mask, scenery, 8, speed), strict=True)
    return [
        float(np.mean(list(map(s_measure, map(np.asarray, masks), truths))))
        for masks in _masks(predictor, frames)
    ]


def steadiness(predictor: Predictor, materials: Materials) -> Table:
    pairs = [
        (Image.open(each.photo).convert("RGB"), Image.open(str(each.mask)).convert("L"))
        for each in find_samples(materials.data / "ECSSD")[20::33]
    ]
    single, steadied = np.mean([flickers(predictor, photo, 16) for photo, _ in pairs], 0)
    rows = [["Shaking", "Change between frames", f"{single:.2f}", f"{steadied:.2f}"]]
    for speed in (0.01, 0.05):
        scores = [
            # A corner of another photo, which seldom holds its subject.
            moving_scores(predictor, photo, mask, other.crop((0, 0, 130, 100)), speed)
            for (photo, mask), (other, _) in zip(pairs, pairs[::-1], strict=True)
        ]
        means = (f"{each:.4f}" for each in np.mean(scores, 0))
        rows.append([f"Moving {speed:.0%} of the width a frame", "S-measure", *means])
    return Table("steadiness", ["Clips", "Measure", "Frame by frame", "Stream"], rows)


def _encode(
    frames: Iterator[av.VideoFrame], target: Path, size: tuple[int, int], mode: str = "RGB"
) -> None:
    with av.open(str(target), "w") as output:
        video = output.add_stream(H264[mode].codec, RATE, H264[mode].options)
        assert isinstance(video, av.VideoStream)
        video.width, video.height = size
        video.codec_context.thread_type = "AUTO"
        for number, frame in enumerate(frames):
            frame.pts, frame.time_base = number, 1 / video.codec_context.framerate
            frame.pict_type = av.video.frame.PictureType.NONE
            output.mux(video.encode(frame))
        output.mux(video.encode(None))


def _decoded(path: Path) -> Iterator[av.VideoFrame]:
    with av.open(str(path)) as clip:
        clip.streams.video[0].codec_context.thread_type = "AUTO"
        yield from clip.decode(video=0)


def _clip(materials: Materials, size: tuple[int, int], seconds: int) -> Path:
    """One second of a slow pan over a grainy photo, repeated."""
    photo, folder = Image.open(materials.photo(3)), materials.new_folder()
    views = (photo.crop((2 * step, step, 1920 + 2 * step, 1080 + step)) for step in range(RATE))
    _encode((av.VideoFrame.from_image(v.resize(size)) for v in views), folder / "1.mp4", size)
    with av.open(str(folder / "clip.mp4"), "w") as output:
        for second in range(seconds):
            with av.open(str(folder / "1.mp4")) as piece:
                if not second:
                    video = output.add_stream_from_template(piece.streams.video[0])
                for packet in piece.demux():
                    if packet.pts is not None and packet.dts is not None:
                        shift = round(second / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = video
                        output.mux(packet)
    return folder / "clip.mp4"


def speed(predictor: Predictor, materials: Materials) -> Table:
    size = 1920, 1080
    clip = _clip(materials, size, seconds := 2)
    ours = partial(mobile_sod.predict, clip, out := clip.with_name("out.mp4"), model=predictor)
    ours()
    masks, rows = list(_decoded(out)), []

    def transcode() -> None:
        _encode(_decoded(clip), out, size)

    def encode_masks() -> None:
        _encode((mask for _, mask in zip(_decoded(clip), masks, strict=True)), out, size, "L")

    for product, name, bare, runs in [
        ("mask", "Decoding and encoding the clip", transcode, 2),
        ("mask", "Decoding it, and encoding masks that are ready", encode_masks, 2),
        ("blur", "Decoding and encoding the clip", transcode, 1),
    ]:
        taken, ratio = compare(partial(ours, product=product), bare, runs)
        rows.append([f"`--as {product}`", name, f"{float(taken) / RATE / seconds:.0f}", ratio])
    return Table("video-speed", ["1080p", "Against", "ms a frame", "Ratio"], rows)


def memory(materials: Materials) -> Table:
    rows = []
    for seconds in (10, 100):
        clip = _clip(materials, (480, 270), seconds)
        cost = cost_of(*MOBILE_SOD, "predict", clip, "--out", clip.with_name("out.mp4"))
        rows.append([str(seconds), f"{cost.peak_mb:.0f}"])
    return Table("video-memory", ["Seconds of 480 x 270", "Peak MB"], rows)


def tables(materials: Materials) -> Iterator[Table]:
    predictor = mobile_sod.load()
    yield speed(predictor, materials)
    yield steadiness(predictor, materials)
    yield memory(materials)
