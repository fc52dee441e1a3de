import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from mobile_sod.data.datasets import find_samples
from mobile_sod.support.progress import silent
from mobile_sod.training.augment import camouflage
from mobile_sod.training.batches import Batches, stack_scenes
from mobile_sod.training.loader import load
from mobile_sod.training.recipe import Augmentation, Recipe
from mobile_sod.training.recipes import RECIPES
from mobile_sod.training.sensor import sharpen
from mobile_sod.training.store import SceneStore, fill_stores
from tests.scenes import scene, write_data_set

SEEDS = st.integers(0, 2**32 - 1)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    root = write_data_set(tmp_path_factory.mktemp("set"), 8)
    store = SceneStore(find_samples(root), 64, root / "decoded")
    fill_stores([store], silent)
    return store


@given(seed=SEEDS)
def test_processes_share_out_the_batch_that_one_would_get(store, seed):
    recipe = Recipe(epochs=2, batch_size=6, augmentation=RECIPES["pocketsal-harder"].augmentation)
    whole = Batches(store, [8], recipe, seed=seed)[3]
    for rank in range(2):
        half = Batches(store, [8], recipe, seed=seed, rank=rank, processes=2)[3]
        for name in ("image", "depth", "mask"):
            assert torch.equal(getattr(half, name), getattr(whole, name)[rank::2])
    assert 0 <= whole.mask.min() <= whole.mask.max() <= 1


@given(seed=SEEDS)
def test_photo_depth_mask_and_teacher_warp_stay_aligned(store, seed):
    geometry = Augmentation(zoom=(0.8, 1.3), stretch=0.2, rotation_degrees=15, overhang=0.2)
    recipe = Recipe(epochs=1, batch_size=2, sizes=((48,),), augmentation=geometry)
    batch = Batches(store, [8], recipe, seed=seed)[0]

    inside = batch.mask > 0.5
    assert ((batch.depth > 170) == inside).float().mean() > 0.96
    assert ((batch.image.mean(1, keepdim=True) > 110) == inside).float().mean() > 0.96
    stored = stack_scenes([store[index] for index in range(8)])[2]
    grid = functional.affine_grid(
        batch.warp[:1].expand(8, 2, 3), [8, 1, 48, 48], align_corners=False
    )
    warped = functional.grid_sample(stored, grid, padding_mode="reflection", align_corners=False)
    assert (warped - batch.mask[:1]).abs().mean((1, 2, 3)).min() < 0.003


def test_a_small_folder_is_repeated(store):
    batches = Batches(store, [7, 1], Recipe(epochs=1, least_folder_share=0.4), seed=0)
    assert np.bincount(batches.epoch).tolist() == [1] * 7 + [3]


def test_the_loader_gives_each_step_its_own_batch(store):
    batches = Batches(store, [8], RECIPES["fine-tune"], seed=0)
    steps = range(3, len(batches))
    for step, batch in zip(steps, load(batches, steps, torch.device("cpu")), strict=True):
        assert torch.equal(batch.image, batches[step].image)


@given(seed=SEEDS, inverted=st.booleans())
def test_sharpened_depth_steps_at_the_outline(seed, inverted):
    _, depth, mask = map(np.asarray, scene(seed, (192, 192)))
    estimate = cv2.GaussianBlur(255 - depth if inverted else depth, (0, 0), 6)
    window = np.ones((9, 9), np.uint8)
    rims = mask > cv2.erode(mask, window), mask < cv2.dilate(mask, window)

    def step(values):
        return (values[rims[0]].mean() - values[rims[1]].mean()) / np.ptp(values)

    assert step(sharpen(np.random.default_rng(seed), estimate, mask)) / step(estimate) > 1.1


@given(seed=SEEDS)
def test_camouflage_dims_the_contrast_and_spares_the_background(seed):
    photo, _, mask = map(np.asarray, scene(seed, (96, 96)))
    hidden = camouflage(np.random.default_rng(seed), photo, mask)
    before, after = (each[mask > 0].mean() - each[mask == 0].mean() for each in (photo, hidden))
    assert abs(after) < 0.7 * before
    far = cv2.dilate(mask, np.ones((3, 3), np.uint8)) == 0
    assert np.array_equal(hidden[far], photo[far])


def test_epochs_that_are_asked_for_replace_a_recipes_steps(store):
    recipe = RECIPES["pocketsal-finish"].changed(epochs=3, batch_size=4)
    assert len(Batches(store, [8], recipe, seed=0)) == 6
