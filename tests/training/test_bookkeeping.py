"""A training's scores, features and weights belong to the pictures and steps that they name."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from mobile_sod.data.datasets import find_samples
from mobile_sod.models.checkpoint import Checkpoint, load_checkpoint
from mobile_sod.support.progress import silent
from mobile_sod.training.batches import Batches
from mobile_sod.training.objective import FloatObjective
from mobile_sod.training.recipe import Recipe
from mobile_sod.training.run import Job, train
from mobile_sod.training.store import SceneStore, fill_stores
from mobile_sod.training.validation import BATCH, validate
from tests.scenes import write_data_set

COUNT, SIZE = BATCH + 3, 64


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_data_set(tmp_path_factory.mktemp("set"), COUNT)


@pytest.fixture(scope="module")
def store(root, tmp_path_factory):
    store = SceneStore(find_samples(root), SIZE, tmp_path_factory.mktemp("decoded") / "store")
    fill_stores([store], silent)
    return store


@pytest.fixture(scope="module")
def start():
    shipped = load_checkpoint("pocketsal")
    return replace(shipped, config=replace(shipped.config, size=SIZE))


def scores_of(checkpoint, store):
    objective = FloatObjective(checkpoint, Recipe(epochs=1))
    return validate(objective, {"set": store}, torch.device("cpu"), depth_optional=False)["set"]


def test_validation_is_the_mean_over_every_picture(start, store):
    objective = FloatObjective(start, Recipe(epochs=1))
    stores = {"all": store} | {index: store.only([index]) for index in range(COUNT)}
    whole, *singles = validate(
        objective, stores, torch.device("cpu"), depth_optional=False
    ).values()
    for measure, score in whole.items():
        assert score == pytest.approx(np.mean([each[measure] for each in singles]), abs=1e-5)


def test_each_picture_comes_once_an_epoch_with_its_own_teacher_features(store, tmp_path):
    """Here a picture's features are its mask, which the batch has too, at most mirrored."""
    masks = np.stack([store[index][2] for index in range(COUNT)])
    np.save(path := tmp_path / "features.npy", masks[:, None].astype(np.float16))
    batches = Batches(store, [COUNT], Recipe(epochs=1, batch_size=4), seed=0, teacher_features=path)
    found = []
    for batch in (batches[step] for step in range(len(batches))):
        torch.testing.assert_close(batch.teacher_features.float().sum(3), 255 * batch.mask.sum(3))
        found += [each.byte().numpy().tobytes() for each in batch.teacher_features]
    assert sorted(found[:COUNT]) == sorted(each.tobytes() for each in masks)


def test_the_kept_checkpoint_scores_what_its_curve_says(start, root, store, tmp_path):
    """With a moving average, which is scored, and the last step's weights, which are not."""
    recipe = Recipe(
        epochs=6,
        batch_size=2,
        learning_rate=3e-4,
        fixed_statistics=True,
        final_rate_share=1,
        average_share=0.5,
        validations=1,
    )
    data = write_data_set(tmp_path / "other", 4, seed=100)
    job = Job(recipe, [data], tmp_path / "run", [root], device="cpu", start_competes=False)
    result = train(start, job, tmp_path / "run/model.safetensors")
    found = scores_of(Checkpoint.load(result.checkpoint), store)
    assert found == pytest.approx(result.kept.scores[root.name], abs=1e-4)
