"""The shipped StudioSal, its ready file, and the verbs that treat it apart."""

import subprocess
import sys
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data as photos

import mobile_sod
from benchmarks.robustness import largest_on_blanks
from converters.audit import audit
from mobile_sod.data.datasets import find_samples
from mobile_sod.evaluation.evaluate import evaluate_model
from mobile_sod.models.checkpoint import Checkpoint, load_checkpoint
from mobile_sod.weights import locate

READY = "studiosal-int8"


@pytest.fixture(scope="module")
def studio():
    return mobile_sod.load(READY)


def test_the_ready_file_is_the_shipped_checkpoints_and_says_what_it_is():
    found = audit(locate(READY))
    assert found.contract.checkpoint == load_checkpoint("studiosal").fingerprint
    assert found.size_bytes <= 25_000_000
    assert (found.partitions, found.delegated) == (1, found.total)
    assert "quantize theirs at run time" in str(found.findings)


def test_it_cuts_out_a_person_without_torch(tmp_path):
    Image.fromarray(photos.astronaut()).save(tmp_path / "a.png")
    command = f"predict a.png --model {READY} --as cutout --out b.png".split()
    script = "import sys; sys.modules['torch'] = None; from mobile_sod.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, *command], cwd=tmp_path, check=True)
    alpha = np.asarray(Image.open(tmp_path / "b.png"))[..., 3]
    face, chest, flag, wall = alpha[120, 225], alpha[330, 190], alpha[60, 40], alpha[40, 340]
    assert (face, chest, flag, wall) == (255, 255, 0, 0)


def test_it_is_better_than_pocketsal_on_photos(studio, data):
    samples = find_samples(data / "ecssd-val")[::25]
    ours, pocket = (
        evaluate_model(each, samples, use_depth=False).scores().s_measure
        for each in (studio, mobile_sod.load())
    )
    assert ours > max(0.935, pocket)


def test_real_depth_costs_little(studio, data):
    samples = find_samples(data / "rgbd-sample")
    given, withheld = (
        evaluate_model(studio, samples, use_depth=each).scores().s_measure for each in (True, False)
    )
    assert given >= withheld - 0.01


def test_a_wall_a_lawn_and_a_page_have_no_subject(studio):
    assert largest_on_blanks(studio) < 0.1
    for picture in (photos.brick(), photos.grass(), photos.gravel(), photos.page()):
        assert not studio.subjects(picture)


def test_quantize_halves_a_checkpoint_without_data(cli, tmp_path):
    shipped, random = load_checkpoint("studiosal"), torch.Generator().manual_seed(0)
    moved = {
        name: each * (1 + torch.randn(each.shape, generator=random) / 100).to(each.dtype)
        for name, each in shipped.weights.items()
        if each.ndim > 1
    }
    source, out = tmp_path / "float.safetensors", tmp_path / "small.safetensors"
    replace(shipped, weights={**shipped.weights, **moved}, history=()).save(source)

    cli("quantize", source, "--out", out)

    assert out.stat().st_size < 0.55 * source.stat().st_size
    weights = Checkpoint.load(out).weights
    errors = (
        (weights[name] - each).float().norm() / each.float().norm() for name, each in moved.items()
    )
    assert 0 < fmean(errors) < 0.02
    assert "did not write" in cli("quantize", out, "--out", source, fails=True).stderr
