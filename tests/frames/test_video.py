"""Clips as phones write them. They are made here with PyAV, and read back with it."""

import os
import resource
import signal
import subprocess
import sys
import time
from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.reformatter import Interpolation
from PIL import Image
from skimage import data as samples

import mobile_sod
from mobile_sod import MobileSodError

PLACE = "+48.8577+002.2950/"
EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
TICKS = Fraction(1, 600)
UNEVEN = [0, 20, 40, 75, 95, 160, 170, 190]


@pytest.fixture(scope="module")
def scene():
    return np.asarray(Image.fromarray(samples.coffee()).resize((320, 240)))


def write(path, pictures, times=None, *, codec="libx264", pixels="yuv420p", sound=None, **more):
    """`tags` are the matrix, the primaries and the transfer, by their numbers in H.273.

    `says` is the matrix that the file names, if that is not the one that its colours are in.
    """
    times = times or range(0, 20 * len(pictures), 20)
    matrix, primaries, transfer = more.get("tags", (1, 1, 1))
    with av.open(str(path), "w", options=more.get("options", {})) as output:
        output.metadata["location"] = PLACE
        options = {"crf": "12", "preset": "ultrafast"}
        video = output.add_stream(codec, 30, options, time_base=TICKS)
        context = video.codec_context
        (context.height, context.width), context.pix_fmt = pictures[0].shape[:2], pixels
        context.colorspace, context.color_range = more.get("says", matrix), more.get("range", 1)
        context.color_primaries, context.color_trc = primaries, transfer
        if turn := more.get("turn"):
            video.set_display_rotation(*turn)
        audio = sound and output.add_stream(sound, 48_000, layout="mono")
        for picture, tick in zip(pictures, times, strict=True):
            layout = "rgb24" if picture.dtype == np.uint8 else "rgb48le"
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), layout).reformat(
                format=pixels,
                dst_colorspace={1: "ITU709", 6: "ITU601", 9: "BT2020"}[matrix],
                dst_color_range=context.color_range,
            )
            frame.pts, frame.time_base, frame.duration = tick, TICKS, 20
            output.mux(video.encode(frame))
        output.mux(video.encode(None))
        if audio:
            wave = np.sin(np.arange(16_000, dtype=np.float32) * (2 * np.pi * 440 / 48_000)) / 2
            frame = av.AudioFrame.from_ndarray(wave[None], "flt", "mono")
            frame.sample_rate, frame.pts = 48_000, 0
            output.mux([*audio.encode(frame), *audio.encode(None)])
    return path


def read(path, layout="rgb24"):
    with av.open(str(path)) as clip:
        packets = clip.demux(video=0)
        # FFmpeg's own VP9 decoder leaves alpha out.
        is_vp9 = clip.streams.video[0].codec_context.name == "vp9"
        decoder = av.CodecContext.create("libvpx-vp9", "r") if is_vp9 else None
        base = clip.streams.video[0].time_base
        frames = [
            f for each in packets for f in (decoder.decode(each) if is_vp9 else each.decode())
        ]
        return [float(f.pts * base) for f in frames], [
            f.to_ndarray(format=layout, interpolation=EXACT) for f in frames
        ]


@pytest.fixture
def run(predictor, tmp_path):
    def run(clip, name="out.mp4", **options):
        (result,) = mobile_sod.predict(clip, tmp_path / name, model=predictor, **options).results
        return result

    return run


@pytest.mark.parametrize(
    ("name", "sound"),
    [
        ("o.mp4", "aac"),
        ("o.mp4", "pcm_s16le"),
        ("o.MOV", "aac"),
        ("o.mkv", "aac"),
        ("o.webm", "aac"),
    ],
)
def test_times_and_sound_stay_and_the_place_goes(run, scene, tmp_path, name, sound):
    clip = write(tmp_path / "IMG_1.MOV", [scene] * 8, UNEVEN, sound=sound)
    assert PLACE.encode() in clip.read_bytes()
    result = run(clip, name, product="blur")
    assert (result.frames, result.found, result.damage) == (8, True, None)
    times = np.array(read(result.target)[0])
    # Matroska has no time before zero, so the sound's lead-in delays both tracks.
    assert times[0] < 0.03
    assert times - times[0] == pytest.approx(np.divide(UNEVEN, 600), abs=0.001)
    assert PLACE.encode() not in result.target.read_bytes()
    with av.open(str(result.target)) as written:
        assert not any("location" in key.lower() for key in written.metadata)
        wave = np.concatenate([frame.to_ndarray()[0] for frame in written.decode(audio=0)])
    assert len(wave) == pytest.approx(16_000, abs=2048)
    assert abs(np.fft.rfft(wave, 48_000)).argmax() == 440


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_a_turned_clip_comes_upright(run, scene, gap, tmp_path, quarters, mirror):
    """A player turns it anticlockwise by the angle, and then mirrors it."""
    stored = np.rot90(scene[:, ::-1] if mirror else scene, -quarters)
    clip = write(tmp_path / "a.mp4", [stored] * 2, turn=(90 * quarters, mirror))
    assert gap(read(run(clip, product="blur", blur=0).target)[1][0], scene) < 5


@pytest.mark.parametrize(
    "coding",
    [
        {"tags": (1, 1, 1)},
        {"tags": (6, 6, 6)},
        {"tags": (6, 1, 1), "range": 2},
        {"codec": "libx265", "pixels": "yuv420p10le"},
    ],
)
def test_colours_come_back(run, tmp_path, coding):
    bars = np.uint8([[(200, 30, 30), (30, 200, 30), (30, 30, 200), (10, 10, 10), (245, 245, 245)]])
    clip = write(tmp_path / "a.mov", [bars.repeat(64, 0).repeat(32, 1)] * 2, **coding)
    frame = read(run(clip, product="blur", blur=0).target)[1][0]
    assert np.abs(frame[32, 16::32] - bars[0].astype(int)).max() <= 4


@pytest.mark.parametrize(("height", "matrix"), [(576, 6), (720, 1)])
def test_a_clip_that_names_no_matrix_is_read_as_players_read_it(run, tmp_path, height, matrix):
    green = np.full((height, 720, 3), (30, 200, 30), np.uint8)
    clip = write(tmp_path / "a.mp4", [green], tags=(matrix, 2, 2), says=2)
    frame = read(run(clip, product="blur", blur=0, refine=False).target)[1][0]
    assert np.abs(frame[32, 32] - green[0, 0].astype(int)).max() <= 4


@pytest.mark.parametrize(
    ("transfer", "grey", "paper", "red"),
    [(18, 0.38, 0.75, (0.709, 0.267, 0.130)), (16, 0.38, 0.58, (0.532, 0.325, 0.219))],
)
def test_hdr_is_tone_mapped(run, tmp_path, transfer, grey, paper, red):
    """ITU-R BT.2408 gives the signals of 26 and 203 nits, and BT.2111 that of BT.709's red."""
    bars = np.array([[(grey,) * 3, (paper,) * 3, (paper + 0.12,) * 3, red]])
    picture = np.uint16(bars * 65535).repeat(64, 0).repeat(32, 1)
    coding = {"codec": "libx265", "pixels": "yuv420p10le", "tags": (9, 9, transfer)}
    target = run(write(tmp_path / "a.mov", [picture] * 2, **coding), product="blur", blur=0).target
    mid, white, highlight, primary = read(target)[1][0][32, 16::32].astype(int)
    assert np.abs(mid - 255 * (26 / 203) ** (1 / 2.4)).max() < 4
    assert 225 < white.min() <= white.max() < highlight.min() - 5
    assert primary[0] > 220 > 45 > max(primary[1:])
    with av.open(str(target)) as written:
        context = written.streams.video[0].codec_context
        assert (context.colorspace, context.color_primaries, context.color_trc) == (1, 1, 1)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("o.mp4", {}),
        ("o.mp4", {"threshold": 0.5}),
        ("o.mp4", {"refine": False}),
        ("o.mov", {"product": "cutout"}),
        ("o.webm", {"product": "cutout"}),
    ],
)
@pytest.mark.parametrize("trim", [0, 1])
def test_the_mask_is_the_photos(run, predictor, scene, tmp_path, name, options, trim):
    view = scene[trim:, trim:]
    clip = write(tmp_path / "a.mkv", [view] * 2, pixels="yuv444p")
    frame = read(run(clip, name, **options).target, "rgba")[1][-1]
    alpha, expected = frame[..., 3 if "product" in options else 0], predictor.predict(view) > 0.5
    assert np.sum((alpha > 127) & expected) > 0.9 * np.sum((alpha > 127) | expected)
    assert np.percentile(alpha, (5, 95)).tolist() == [0, 255]
    if "product" in options:
        assert np.percentile(frame[alpha == 0, :3], 95) < 8


def test_overlay_and_background(run, scene, tmp_path):
    clip = write(tmp_path / "a.mp4", [scene] * 2)
    green = np.full((9, 9, 3), (0, 177, 64), np.uint8)
    frame = read(run(clip, product="cutout", background=green).target)[1][0]
    assert np.abs(frame[2, 2] - green[0, 0].astype(int)).max() <= 4
    tinted = read(run(clip, product="overlay").target)[1][0]
    assert np.abs(tinted[120, 150] - np.add(scene[120, 150], (255, 45, 85)) / 2).max() < 20


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_clip_that_is_cut_off_gives_its_readable_part(cli, scene, tmp_path, name, options):
    pictures = [np.roll(scene, 7 * shift, 0) // 2 + np.uint8(shift % 2 * 90) for shift in range(30)]
    clip = write(tmp_path / name, pictures, options=options)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    said = cli("predict", clip, "--out", tmp_path / "o.mp4").stdout
    assert "readable part" in said
    assert "of its 1.0 seconds" in said
    assert 8 < len(read(tmp_path / "o.mp4")[0]) < 20


def test_what_cannot_be_done_leaves_no_file(run, scene, tmp_path):
    clip = write(tmp_path / "a.mp4", [scene] * 3)
    (headless := tmp_path / "headless.mp4").write_bytes(clip.read_bytes()[:-1000])
    (playlist := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    (empty := tmp_path / "empty.mov").touch()
    before = set(tmp_path.iterdir())
    for source, name, options, cause in [
        *((each, "o.mp4", {}, "No frame of it") for each in (headless, playlist, empty)),
        (clip, "o.mp4", {"product": "cutout"}, "transparency"),
        (clip, "o.png", {}, "End a video in"),
        (clip, "a.mp4", {}, "also an input"),
        (clip, "o.mp4", {"crop": True}, "--crop"),
        (clip, "o.mp4", {"at": (320, 0)}, "outside"),
        (clip, "o.mp4", {"depth": empty}, "--depth"),
    ]:
        with pytest.raises(MobileSodError, match=cause):
            run(source, name, **options)
    assert set(tmp_path.iterdir()) == before


def test_a_folder_of_photos_and_clips_shows_progress(predictor, scene, tmp_path):
    (folder := tmp_path / "live").mkdir()
    Image.fromarray(scene).save(folder / "a.jpg")
    write(folder / "a.MOV", [scene] * 3)
    steps = []
    for _ in range(2):  # The second run replaces the first one's results.
        done = mobile_sod.predict(
            folder, tmp_path / "out", model=predictor, progress=lambda *step: steps.append(step)
        )
        assert [each.target.name for each in done.results] == ["a.png", "a.mp4"]
    assert steps[-3:] == [("a.MOV", number, 3) for number in (1, 2, 3)]


def test_a_full_disk_leaves_the_old_file(cli, scene, tmp_path):
    clip = write(tmp_path / "a.mp4", [scene] * 3)
    (out := tmp_path / "o.mp4").write_bytes(b"old")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    failed = cli("predict", clip, "--as", "blur", "--out", out, fails=True, preexec_fn=limit)
    assert "Cannot write" in failed.stderr
    assert (out.read_bytes(), set(tmp_path.iterdir())) == (b"old", {clip, out})


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_half_file(scene, tmp_path, stop):
    clip, out = write(tmp_path / "a.mp4", [scene[:96, :96]] * 600), tmp_path / "out"
    command = [sys.executable, "-m", "mobile_sod", "predict", clip, "--out", out / "o.mp4"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)) as job:
        while job.poll() is None and not any(files for _, _, files in os.walk(out)):
            time.sleep(0.02)
        job.send_signal(stop)
    assert job.returncode
    assert not list(out.iterdir())
