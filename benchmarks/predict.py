"""What `predict` costs beyond the libraries that it cannot do without."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage.data import stereo_motorcycle

import mobile_sod
from benchmarks.commands import MOBILE_SOD, children_seconds, run
from benchmarks.figures import Table
from benchmarks.materials import Materials
from mobile_sod.frames.saving import OPTIONS
from mobile_sod.inference.predictor import Predictor


def compare(ours: Callable[[], object], bare: Callable[[], object], runs: int) -> list[str]:
    """Median processor time of alternating runs. On one thread, that is an idle machine's wait."""
    times: list[list[float]] = [[], []]
    for _ in range(runs + 1):
        for samples, work in zip(times, (ours, bare), strict=True):
            began = time.process_time() + children_seconds()
            work()
            samples.append(1000 * (time.process_time() + children_seconds() - began))
    mine, theirs = (statistics.median(samples[1:]) for samples in times)
    return [f"{mine:.{1 if mine < 10 else 0}f}", f"{mine / theirs:.2f}"]


def start(materials: Materials) -> Iterator[list[str]]:
    python, command = partial(run, sys.executable, "-c"), partial(run, *MOBILE_SOD)
    cells = compare(partial(command, "--help"), partial(python, "import typer"), 9)
    yield ["`--help`", "Python importing typer", *cells]
    ours = partial(command, "predict", materials.photo(0.3), "--out", materials.new_folder())
    imports = (
        "import os; os.environ.setdefault('OPENBLAS_NUM_THREADS', '1')\n"  # As `predict` does.
        "import typer, PIL.Image, pillow_heif, ai_edge_litert.interpreter"
    )
    yield [
        "A small photo, from a cold start",
        "Python importing typer, Pillow, pillow-heif and LiteRT",
        *compare(ours, partial(python, imports), 9),
    ]


def photo(predictor: Predictor, materials: Materials) -> list[str]:
    source, target = materials.photo(12), materials.new_folder() / "mask.png"
    mask = predictor.render(source).picture

    def bare() -> None:
        Image.open(source).load()
        mask.save(target, **OPTIONS[".png"])

    ours = partial(mobile_sod.predict, source, target, model=predictor)
    return [
        "A 12 MP JPEG to a mask file",
        "Decoding it and writing that PNG",
        *compare(ours, bare, 7),
    ]


def video(predictor: Predictor) -> Iterator[list[str]]:
    def resized(values: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
        return np.asarray(Image.fromarray(values).resize(size, Image.Resampling.BILINEAR))

    def bare(depth: NDArray[Any]) -> None:
        resized(depth, square)
        resized(predictor.runner.run(resized(image, square), channel), (640, 480))

    left, _, disparity = stereo_motorcycle()
    image = resized(left, (640, 480))
    metres = 100 / disparity[:480, :640]
    whole = np.where(metres > 0, metres, metres.max())
    channel = predictor.model_inputs(image, metres)[1]
    square = channel.shape[1], channel.shape[0]
    holed = f"depth that is {np.mean(metres == 0):.0%} holes"
    for name, depth in {"float depth": whole, holed: metres}.items():
        for refine in (False, True):
            ours = partial(predictor.predict, image, depth, refine=refine)
            yield [
                "The same, refined" if refine else f"A 640 x 480 array with {name}, `refine=False`",
                "The model, and Pillow's resizes in and out",
                *compare(ours, partial(bare, depth), 100),
            ]


def tables(materials: Materials) -> Iterator[Table]:
    predictor = mobile_sod.load()
    rows = [*start(materials), photo(predictor, materials), *video(predictor)]
    yield Table("predict", ["Job", "Against", "ms", "Ratio"], rows)
