"""The files that pass between the harness and an app, as docs/bench-protocol.md lays them out."""

import json
import math
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from msgspec import Struct, structs
from PIL import Image

from converters.audit import audit
from device_bench import frame
from device_bench.protocol import Case, Plan
from device_bench.results import Turn
from device_bench.targets.answers import Count, Milliseconds, Name, RunMilliseconds, decode, quoted
from mobile_sod.contract import CHECKPOINT, ENDS, Contract, file_type
from mobile_sod.data.samples import bundled_samples
from mobile_sod.errors import MobileSodError, Unverifiable
from mobile_sod.inference.predictor import Predictor
from mobile_sod.runtimes import Runner, open_runner
from mobile_sod.runtimes.runner import Mask
from mobile_sod.weights import ModelName, shipped_checkpoints

PROTOCOL = 2
ACCELERATORS_USED = ("cpu", "gpu", "npu", "mixed", "unknown")
FRAME = {
    "width": frame.WIDTH,
    "height": frame.HEIGHT,
    "bgra": "frame.bgra",
    "yuv": "frame.yuv",
    "depth_width": frame.DEPTH_WIDTH,
    "depth_height": frame.DEPTH_HEIGHT,
    "depth": "frame.depth16",
}


class Envelope(Struct):
    protocol: Count
    id: Name = ""
    error: str | None = None


class Result(Struct):
    """The fields of a `Turn` that an app reports."""

    runtime: Name
    accelerator_used: Name
    threads: Count
    cpu_features: list[Name]
    load_ms: Milliseconds
    first_run_ms: Milliseconds
    model_ms: list[RunMilliseconds]
    frame_ms: list[RunMilliseconds]
    peak_memory_bytes: Count | None = None
    note: str | None = None
    thermal_before: Name | None = None
    thermal_after: Name | None = None


@dataclass(frozen=True)
class StagedModel:
    name: str
    contract: Contract
    checks: list[dict[str, str]]
    expected: list[Mask]
    """This computer's mask for each check."""


def stage_frame(folder: Path) -> None:
    picture = Image.fromarray(frame.photo())
    luma, *chroma = picture.convert("YCbCr").split()
    contents = {
        "bgra": picture.convert("RGBA").tobytes("raw", "BGRA"),
        "yuv": luma.tobytes() + b"".join(plane.reduce(2).tobytes() for plane in chroma),
        "depth": frame.depth().astype("<u2").tobytes(),
    }
    for key, content in contents.items():
        (folder / str(FRAME[key])).write_bytes(content)


def stage_model(path: Path, stem: str, folder: Path, reference: ModelName | None) -> StagedModel:
    """Copy the model under a name of our own, so that the user's never reaches the phone."""
    contract, runner = _judge_of(path, reference)
    name = f"{stem}{path.suffix.lower()}"
    (shutil.copytree if path.is_dir() else shutil.copyfile)(path, folder / name)
    checks, expected = [], []
    for index, sample in enumerate(bundled_samples()):
        if sample.depth is None and not runner.contract.depth_optional:
            continue
        image, depth = Predictor(runner).model_inputs(sample.photo, sample.depth)
        check = f"check-{contract.image}-{contract.depth or 0}-{index}"
        checks.append({"image": f"{check}.rgb", "depth": f"{check}.depth"})
        (folder / checks[-1]["image"]).write_bytes(image.tobytes())
        (folder / checks[-1]["depth"]).write_bytes(depth.tobytes() if contract.depth else b"")
        expected.append(runner.run(image, depth))
    return StagedModel(name, contract, checks, expected)


def _judge_of(path: Path, reference: ModelName | None) -> tuple[Contract, Runner]:
    """The file's contract, and the runner that gives the right masks: its own, if it runs here."""
    try:
        runner = open_runner(path)
        return runner.contract, runner
    except Unverifiable:
        contract = audit(path).contract
    if contract and (reference or contract.model in shipped_checkpoints()):
        from mobile_sod.runtimes.pytorch import PyTorchRunner

        runner = open_runner(reference or contract.model)
        if runner.contract.image != contract.image and file_type(runner.path) is CHECKPOINT:
            runner = PyTorchRunner(runner.path, size=contract.image)
        if runner.contract.checkpoint == contract.checkpoint:
            return contract, runner
    raise MobileSodError(
        f"{path} cannot run on this computer, so the phone's masks need another judge. "
        "Name the checkpoint that it came from with --reference."
    )


def request(run_id: str, case: Case, model: StagedModel, plan: Plan, *, check: bool) -> str:
    return json.dumps(
        {
            "protocol": PROTOCOL,
            "id": run_id,
            "model": model.name,
            **{name: extent for name, extent in asdict(model.contract).items() if name in ENDS},
            "precision": model.contract.precision,
            "accelerator": case.accelerator,
            "threads": plan.threads,
            "warmup_runs": plan.warmup_runs,
            "model_only": asdict(plan.model_only),
            "whole_frame": asdict(plan.whole_frame),
            "frame": FRAME,
            "checks": model.checks if check else [],
        }
    )


def read_result(content: bytes, run_id: str, case: Case, plan: Plan) -> Turn:
    try:
        envelope = decode(content, Envelope)
        if envelope.protocol != PROTOCOL:
            raise ValueError(f"it speaks protocol {envelope.protocol}, not {PROTOCOL}")
        if envelope.id != run_id:
            raise ValueError("it answers another request")
        if envelope.error:
            raise MobileSodError(f"The app could not run {case}: {quoted(envelope.error)}")
        result = decode(content, Result)
        if result.accelerator_used not in ACCELERATORS_USED:
            raise ValueError(f"it names an unknown accelerator, {result.accelerator_used}")
        loops = (result.model_ms, plan.model_only), (result.frame_ms, plan.whole_frame)
        for samples, loop in loops:
            if len(samples) < loop.min_runs:
                raise ValueError(f"it lacks the {loop.min_runs} valid samples asked for")
    except ValueError as error:
        raise _unreadable(case, error) from error
    return Turn(**structs.asdict(result))


def read_masks(content: bytes, case: Case, model: StagedModel) -> list[Mask]:
    shape = (len(model.checks), *model.contract.mask.shape)
    if len(content) != 4 * math.prod(shape):
        raise _unreadable(case, f"its masks have {len(content)} bytes, not {4 * math.prod(shape)}")
    return list(np.frombuffer(content, "<f4").reshape(shape))


def _unreadable(case: Case, cause: object) -> MobileSodError:
    return MobileSodError(
        f"The app's result for {case} cannot be used: {cause}. "
        "Install the demo app of this release."
    )
