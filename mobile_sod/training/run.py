"""A whole training: from folders of pictures to a checkpoint and its curve."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

import torch
from accelerate import Accelerator

from mobile_sod.data.datasets import Sample, data_set_names, find_samples
from mobile_sod.errors import MobileSodError
from mobile_sod.models.checkpoint import Checkpoint
from mobile_sod.support.files import prepare_folder
from mobile_sod.support.progress import Progress, silent
from mobile_sod.training.batches import Batches
from mobile_sod.training.hardware import start_processes
from mobile_sod.training.history import write_curve
from mobile_sod.training.loop import fit
from mobile_sod.training.objective import FloatObjective, Objective
from mobile_sod.training.recipe import Recipe
from mobile_sod.training.state import Record, State, require_same_request
from mobile_sod.training.store import SceneStore, fill_stores
from mobile_sod.training.teacher import write_teacher_features
from mobile_sod.training.validation import validate


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    data: Sequence[Path]
    folder: Path
    """For the curve, the teacher's features and the state that resumes the training."""
    validation: Sequence[Path] = ()
    seed: int = 0
    device: str | None = None
    """`cpu`, `cuda` or `mps`. By default, the fastest that there is."""


def train(
    start: Checkpoint,
    job: Job,
    target: Path,
    progress: Progress = silent,
    objective_for: Callable[[Checkpoint, Recipe], Objective] = FloatObjective,
) -> Record | None:
    """Write the best checkpoint to `target`, and return its point of the curve.

    Of several processes, all but the first return None.
    """
    recipe = job.recipe
    folders = [find_samples(folder, labelled=bool(recipe.losses)) for folder in job.data]
    held_out = dict(
        zip(data_set_names(job.validation), map(find_samples, job.validation), strict=True)
    )
    samples = [sample for folder in folders for sample in folder]
    _require_apart(samples, [sample for folder in held_out.values() for sample in folder])
    prepare_folder(job.folder)
    prepare_folder(target.parent)

    accelerator = start_processes(job.device)
    if recipe.batch_size < 2 * accelerator.num_processes:
        raise MobileSodError("Each process needs two pictures of a batch. Raise --batch-size.")
    if not accelerator.is_main_process:
        progress = silent
    request = {
        "recipe": asdict(recipe),
        "model": asdict(start.config),
        "starting weights": start.fingerprint,
        "data": _describe(job.data, folders),
        "validation": _describe(job.validation, list(held_out.values())),
        "seed": job.seed,
        "processes": accelerator.num_processes,
    }
    state = State(json.loads(json.dumps(request)))
    state_file = job.folder / "resume.safetensors"
    require_same_request(state_file, state.settings)

    with _decoded_pictures(job.folder, accelerator) as cache:
        size = max((max(part) for part in recipe.sizes), default=start.config.size)
        store = SceneStore(samples, size, cache / "training")
        stores = {
            name: SceneStore(folder, start.config.size, cache / f"validation-{index}")
            for index, (name, folder) in enumerate(held_out.items())
        }
        features = None
        if recipe.teacher:
            features = job.folder / f"teacher-{_digest([recipe.teacher, request['data']])}.npy"
        with accelerator.local_main_process_first():
            if accelerator.is_local_main_process:
                fill_stores([store, *stores.values()], progress, start.config.depth_optional)
                if recipe.teacher and features and not features.exists():
                    write_teacher_features(
                        recipe.teacher, store, features, accelerator.device, progress
                    )

        batches = Batches(
            store,
            [len(folder) for folder in folders],
            recipe,
            seed=job.seed,
            teacher_features=features,
            rank=accelerator.process_index,
            processes=accelerator.num_processes,
        )

        def keep(objective: Objective, record: Record) -> None:
            entry = {name: state.settings[name] for name in ("recipe", "data", "seed")}
            history = (*start.history, entry | asdict(record))
            replace(objective.checkpoint(), history=history).save(target)

        score = partial(
            validate,
            stores=stores,
            device=accelerator.device,
            depth_optional=start.config.depth_optional,
        )
        torch.manual_seed(job.seed)
        for _ in fit(
            objective_for(start, recipe), batches, accelerator, state, state_file, score, keep
        ):
            if accelerator.is_main_process and not state.losses:
                write_curve(state.records, job.folder)
            progress("Training", state.step, len(batches), _summary(state))

    if not accelerator.is_main_process:
        return None
    write_curve(state.records, job.folder)
    return max(reversed(state.records), key=lambda record: record.merit)


@contextmanager
def _decoded_pictures(folder: Path, accelerator: Accelerator) -> Iterator[Path]:
    """One cache for each machine. Its name is fixed, so that resuming reuses what a kill left."""
    cache = folder / f".decoded-{accelerator.process_index - accelerator.local_process_index}"
    cache.mkdir(exist_ok=True)
    try:
        yield cache
        accelerator.wait_for_everyone()
    finally:
        shutil.rmtree(cache, ignore_errors=True)


def _summary(state: State) -> str:
    notes = [f"loss {fmean(state.losses[-50:]) if state.losses else state.records[-1].loss:.3g}"]
    if state.records and state.records[-1].scores:
        notes.append(f"S {state.records[-1].merit:.3f}")
    return ", ".join(notes)


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def _describe(
    roots: Sequence[Path], folders: Sequence[Sequence[Sample]]
) -> list[dict[str, object]]:
    """Enough to notice that a data set has changed, and nothing about where it is kept."""
    return [
        {
            "name": root.resolve().name,
            "pictures": len(samples),
            "digest": _digest(
                [(path.name, path.stat().st_size) for each in samples for path in each.files]
            ),
        }
        for root, samples in zip(roots, folders, strict=True)
    ]


def _require_apart(training: Sequence[Sample], validation: Sequence[Sample]) -> None:
    held_out = {sample.photo.resolve() for sample in validation}
    for sample in training:
        if sample.photo.resolve() in held_out:
            raise MobileSodError(
                f"{sample.photo} is in both --data and --val, so its score would mean nothing. "
                "Validate on other pictures."
            )
