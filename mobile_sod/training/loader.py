"""Making batches on every core."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import cv2
import torch
from torch.utils.data import DataLoader

from mobile_sod.support.parallel import usable_cores
from mobile_sod.training.batches import Batch, Batches

MAX_WORKERS = 8
BURST = 8


def load(batches: Batches, steps: range, device: torch.device) -> Iterable[Batch]:
    workers = min(MAX_WORKERS, usable_cores())
    cv2.setNumThreads(1)  # The workers already fill the cores.
    if device.type == "cpu":
        return _in_bursts(batches, steps, workers)
    return DataLoader(batches, None, sampler=steps, num_workers=workers)


def _in_bursts(batches: Batches, steps: range, workers: int) -> Iterator[Batch]:
    """Between steps. A loader that ran beside the model would stall all of its threads."""
    with ThreadPoolExecutor(workers) as pool:
        for start in range(0, len(steps), BURST):
            yield from list(pool.map(batches.__getitem__, steps[start : start + BURST]))
