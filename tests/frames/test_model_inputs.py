"""What the model is shown. A good model hides a wrong input: its mask changes only a little."""

import numpy as np
import pytest
from PIL import Image

import mobile_sod
from tests.frames.test_video import write

RED, BLUE = (220, 60, 20), (20, 90, 200)


@pytest.fixture
def shown(predictor, monkeypatch):
    """The image and depth of each run, while the model takes whatever is red for the subject."""
    calls, run = [], predictor.runner.run

    def find_red(image, depth):
        calls.append((image, depth))
        red = Image.fromarray(np.float32(image[..., 0] > 120))
        return np.asarray(red.resize(run(image, depth).shape[::-1], Image.Resampling.BOX))

    monkeypatch.setattr(predictor.runner, "run", find_red)
    return calls


def test_depth_lies_under_its_photo_in_the_second_look_too(predictor, shown):
    subject = np.zeros((300, 400), bool)
    subject[40:130, 250:280] = subject[100:130, 250:350] = True  # An L, unlike its mirror image.
    photo = np.where(subject[..., None], RED, BLUE).astype(np.uint8)
    predictor.subjects(photo, np.where(subject, 1.0, 4.0))

    assert len(shown) == 2
    for image, depth in shown:
        red, near = image[..., 0] > 120, depth > 127
        assert np.sum(red & near) > 0.9 * np.sum(red | near)


def test_a_clips_frames_are_shown_in_order_and_as_photos_are(
    predictor, shown, photo, gap, tmp_path
):
    frames = [np.roll(photo, 30 * index, 1) for index in range(3)]
    clip = write(tmp_path / "a.mkv", frames, pixels="yuv444p")
    mobile_sod.predict(clip, tmp_path / "out.mp4", model=predictor)

    for frame, (image, depth) in zip(frames, shown, strict=True):
        assert gap(image, predictor.model_inputs(frame)[0]) < 4
        assert not depth.any()
