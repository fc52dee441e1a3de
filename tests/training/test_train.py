import json
import os
import socket
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from PIL import Image

import mobile_sod
from mobile_sod.data.datasets import find_samples
from mobile_sod.models.checkpoint import Checkpoint, load_checkpoint
from mobile_sod.training.batches import Batch, stack_scenes
from mobile_sod.training.objective import FloatObjective
from mobile_sod.training.recipes import find_recipe
from mobile_sod.training.run import Job, train
from mobile_sod.training.start import starting_point
from mobile_sod.training.store import decode
from tests.scenes import scene, write_data_set

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1"}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """The shipped weights at a size that trains in moments, and data for them."""
    root = tmp_path_factory.mktemp("small")
    shipped = load_checkpoint("pocketsal")
    replace(shipped, config=replace(shipped.config, size=64)).save(root / "start.safetensors")
    write_data_set(root / "with-depth", 12)
    write_data_set(root / "without", 4, folders=("train_images", None, "train_masks"), seed=50)
    write_data_set(root / "val", 4, seed=100)
    return root


def command(small, out, *more):
    data = ["--data", small / "with-depth", "--data", small / "without", "--val", small / "val"]
    arguments = ["pocketsal", "--init", small / "start.safetensors", *data, "--out", out]
    return ["train", *map(str, [*arguments, "--epochs", 16, "--device", "cpu", *more])]


def curve(folder):
    return json.loads((folder / "curve.json").read_text())["results"]


@pytest.fixture(scope="module")
def trained(cli, small):
    cli(*command(small, small / "whole"), env=ONE_THREAD)
    return small / "whole"


def test_fine_tuning_learns_and_keeps_the_best_checkpoint(trained):
    points = curve(trained)
    merits = [sum(each["s_measure"] for each in point["scores"].values()) for point in points]
    checkpoint = Checkpoint.load(trained / "pocketsal.safetensors")

    assert points[-1]["loss"] < points[0]["loss"]
    assert checkpoint.history[-1]["step"] == points[merits.index(max(merits))]["step"]
    assert not checkpoint.ranges, "the starting weights' ranges do not fit the new ones"
    assert Image.open(trained / "curve.png").width > 500
    assert not list(trained.glob(".*"))
    photo, depth, _ = scene(200)
    assert mobile_sod.load(trained / "pocketsal.safetensors").predict(photo, depth).shape == (
        48,
        64,
    )


def test_resumes_exactly_after_a_kill(cli, small, trained, tmp_path):
    arguments = command(small, tmp_path)
    with subprocess.Popen(
        [sys.executable, "-m", "mobile_sod", *arguments], env=ONE_THREAD
    ) as first:
        while not (tmp_path / "curve.json").exists() or len(curve(tmp_path)) < 3:
            with pytest.raises(subprocess.TimeoutExpired):
                first.wait(0.02)
        first.kill()
    assert len(curve(tmp_path)) < len(curve(trained))

    cli(*arguments, env=ONE_THREAD)

    assert curve(tmp_path) == curve(trained)
    for name in ("pocketsal.safetensors", "resume.safetensors"):
        assert (tmp_path / name).read_bytes() == (trained / name).read_bytes()


def test_another_request_does_not_overwrite_a_training(cli, small, trained):
    before = (trained / "pocketsal.safetensors").read_bytes()
    assert "seed" in cli(*command(small, trained, "--seed", 1), fails=True).stderr
    assert (trained / "pocketsal.safetensors").read_bytes() == before


def under_torchrun(*arguments):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    loopback = ["--master-addr", "127.0.0.1", "--master-port", port]
    result = subprocess.run(
        [*launcher, *loopback, "-m", "mobile_sod", *map(str, arguments)],
        env=ONE_THREAD | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        capture_output=True,
        text=True,
        timeout=600,
    )

    assert result.returncode == 0, result.stderr
    assert result.stdout.count("Wrote") == 1


def test_two_processes_quantize_past_the_freezing_of_the_ranges(small, tmp_path):
    out = tmp_path / "int8.safetensors"
    options = "--data", small / "with-depth", "--steps", 7, "--batch-size", 4, "--device", "cpu"
    under_torchrun("quantize", "pocketsal", *options, "--out", out)
    assert Checkpoint.load(out).history[-1]["step"] == 7


def test_two_processes_under_torchrun(small, trained, tmp_path):
    under_torchrun(*command(small, tmp_path))
    together, alone = curve(tmp_path), curve(trained)
    assert [point["step"] for point in together] == [point["step"] for point in alone]
    assert together[-1]["loss"] < together[0]["loss"]
    expected = alone[-1]["scores"]["val"]["s_measure"]
    assert together[-1]["scores"]["val"]["s_measure"] == pytest.approx(expected, abs=0.02)
    assert together[1]["loss"] != alone[1]["loss"], "each process has its own half of the batch"


def test_fine_tuning_without_depth_keeps_the_use_of_depth(small, tmp_path):
    job = Job(
        find_recipe("fine-tune").changed(epochs=30),
        [small / "without"],
        tmp_path,
        [small / "val"],
        device="cpu",
    )
    train(load_checkpoint(small / "start.safetensors"), job, tmp_path / "model.safetensors")
    scores = curve(tmp_path)[-1]["scores"]
    assert scores["val"] != scores["val, no depth"]
    assert scores["val"]["mae"] < scores["val, no depth"]["mae"] + 0.02


def test_dropout_fades_out_and_never_touches_validation(small):
    recipe = replace(find_recipe("pocketsal-dropout"), teacher=None, mixed_precision=False)
    start = load_checkpoint(small / "start.safetensors")
    dropping, plain = (FloatObjective(start, each) for each in (recipe, replace(recipe, dropout=0)))
    scenes = [decode(sample, 64) for sample in find_samples(small / "with-depth")]
    batch = Batch(*stack_scenes(scenes), torch.empty(0), torch.empty(0))

    def losses(progress, *, training):
        return [each.train(training)(batch, progress).item() for each in (dropping, plain)]

    assert len(set(losses(0, training=False))) == 1
    assert len(set(losses(1, training=True))) == 1
    assert len(set(losses(0, training=True))) == 2


def test_names_every_unreadable_file_before_it_starts(small, tmp_path):
    root = write_data_set(tmp_path / "set", 4)
    (root / "RGB/1.jpg").write_bytes(b"")
    (root / "GT/3.png").write_bytes((root / "GT/3.png").read_bytes()[:60])
    job = Job(find_recipe("fine-tune"), [root], tmp_path / "out", device="cpu")
    with pytest.raises(mobile_sod.MobileSodError, match=r"1\.jpg.*3\.png"):
        train(load_checkpoint(small / "start.safetensors"), job, tmp_path / "out/model.safetensors")
    assert not list((tmp_path / "out").iterdir())


def test_refuses_to_validate_on_training_pictures(small, tmp_path):
    job = Job(find_recipe("fine-tune"), [small / "val"], tmp_path, [small / "val"])
    with pytest.raises(mobile_sod.MobileSodError, match="both --data and --val"):
        train(load_checkpoint("pocketsal"), job, tmp_path / "model.safetensors")


def test_the_full_recipe_runs_from_imagenet_weights_with_its_teacher(small, tmp_path):
    recipe = replace(find_recipe("pocketsal"), epochs=6, sizes=((64,), (96,)), validations=3)
    job = Job(recipe, [small / "with-depth"], tmp_path, device="cpu")
    try:
        start = starting_point("pocketsal", recipe, init=None, seed=0)
        train(start, job, tmp_path / "model.safetensors")
    except mobile_sod.MobileSodError as error:
        if "could not be downloaded" in str(error):
            pytest.skip(str(error))
        raise

    assert curve(tmp_path)[-1]["loss"] < curve(tmp_path)[0]["loss"]
    weights = Checkpoint.load(tmp_path / "model.safetensors").weights
    assert weights.keys() == start.weights.keys(), "the teacher's head is for training alone"
    assert not torch.any(start.weights["depth_stages.0.inject.weight"])
    assert torch.any(weights["depth_stages.0.inject.weight"])
