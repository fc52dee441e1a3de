"""One check for each kind of processor. Each says whether it passed, and what it saw."""

import csv
import re
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from checks import tools
from checks.float16 import run_in_float16
from converters.parity.agreement import Difference, compare_masks
from mobile_sod.contract import Format, Precision
from mobile_sod.runtimes import open_runner
from mobile_sod.runtimes.runner import Mask, Pixels

Pictures = Sequence[tuple[Pixels, Pixels]]
SCRIPT = Path(__file__).with_name("run_tflite.py")
NPU = "ethos-u85-512"
NPU_SYSTEM = ("--system-config", "Ethos_U85_SYS_DRAM_Mid", "--memory-mode", "Dedicated_Sram_384KB")
# A blank picture has no outline, so its masks are held to their error, not to IoU.
FLOAT16_MEAN_ERROR = 0.01


class Observation(NamedTuple):
    passed: bool
    seen: str


def _run_tflite(
    mode: str,
    path: Path,
    pictures: Pictures,
    python: Sequence[str | Path] = (sys.executable,),
    env: Mapping[str, str] = {},
) -> list[Mask]:
    """Raw outputs, from a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        inputs, masks = Path(folder, "inputs.npz"), Path(folder, "masks.npy")
        images, depths = zip(*pictures, strict=True)
        np.savez(inputs, image=images, depth=depths)
        tools.run(*python, SCRIPT, mode, path, inputs, masks, env=env)
        return list(np.load(masks))


def _run_here(path: Path, pictures: Pictures) -> list[Mask]:
    runner = open_runner(path)
    return [runner.run(*picture) for picture in pictures]


def same_on_arm(path: Path, pictures: Pictures) -> Observation:
    here = np.round(np.multiply(_run_here(path, pictures), 255))
    errors = np.abs(here - _run_tflite("cpu", path, pictures, tools.arm_python()))
    return Observation(
        not errors.any(),
        f"{np.count_nonzero(errors)} of {errors.size} bytes differ, by at most {errors.max():.0f}",
    )


def whole_on_npu(path: Path) -> Observation:
    with tempfile.TemporaryDirectory() as folder:
        vela = sys.executable, "-m", "ethosu.vela", path, "--output-dir", folder
        options = "--accelerator-config", NPU, "--config", "Arm/vela.ini", *NPU_SYSTEM
        report = tools.run(*vela, *options, env=tools.vela())
        (summary,) = csv.DictReader(next(Path(folder).glob("*.csv")).read_text().splitlines())
    counts = {unit: int(n) for unit, n in re.findall(r"(CPU|NPU) operators = (\d+)", report)}
    return Observation(
        counts["CPU"] == 0,
        f"{counts['NPU']} of {sum(counts.values())} operators on {NPU}, "
        f"estimated {float(summary['inference_time']) * 1000:.2f} ms",
    )


def whole_on_gpu(path: Path, pictures: Pictures) -> Observation:
    masks = _run_tflite("gpu", path, pictures, env=tools.software_gpu())
    agreement = compare_masks(_run_here(path, pictures), masks)
    failures = agreement.failures(Precision.FLOAT)
    return Observation(
        not failures,
        "; ".join([f"no CPU fallback, largest error {agreement.max_error:.1e}", *failures]),
    )


def extremes(photo: Pixels) -> Pictures:
    """White, black and a photo, each with no depth and with everything near."""
    images = np.full_like(photo, 255), np.zeros_like(photo), photo
    return [(image, np.full_like(photo[..., 0], level)) for image in images for level in (0, 255)]


def safe_in_float16(path: Path, reference: Path, pictures: Pictures) -> Observation:
    """Against the float32 run of `reference`. A Core ML package is float16 already."""
    masks = (run_in_float16 if path.suffix == Format.LITERT.suffix else _run_here)(path, pictures)
    if not np.isfinite(masks).all():
        return Observation(False, "some values are not finite")
    worst = max(
        each.mean_error for each in map(Difference.between, _run_here(reference, pictures), masks)
    )
    return Observation(worst <= FLOAT16_MEAN_ERROR, f"finite, mean error at most {worst:.1e}")
