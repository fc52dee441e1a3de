"""Give a demo app the models that `mobile-sod convert` wrote, each with its self-check.

    python scripts/demo_assets.py DIR android|ios [--into DIR] [--photo FILE] [--force]

The app's model folder gets each file that the app can run. Beside each goes `<file name>.check`,
three blocks of bytes with no header, rows from the top:

    image   height x width x 3   RGB
    depth   height x width       empty if the file has no such input
    mask    height x width       what the file gives on this machine, times 255

Each has the size that the file's description gives for it.

An accelerator passes if its mask is within TOLERANCE grey levels of that one, on average.
"""

import argparse
import json
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

import mobile_sod
from mobile_sod.contract import FAILED_FOLDER, Contract, suffixes_for
from mobile_sod.data.datasets import Sample
from mobile_sod.data.samples import bundled_samples
from mobile_sod.errors import MobileSodError, Unverifiable, exit_on_error
from mobile_sod.frames.levels import to_grey_levels
from mobile_sod.inference.predictor import Predictor
from mobile_sod.support.files import atomic
from mobile_sod.support.guard import Guard
from mobile_sod.support.marks import checkpoint_of, is_own_result

ROOT = Path(__file__).resolve().parents[1]
# By app: its model folder, and the files that it runs.
APPS = {
    "android": (ROOT / "android_demo/app/src/main/assets/models", suffixes_for("android")),
    "ios": (ROOT / "ios_demo/Models", suffixes_for("ios")),
}
CHECK_SUFFIX = ".check"
TOLERANCE = 5


def self_check(predictor: Predictor, photo: Path | None = None) -> bytes:
    """On a photo with an object in it, or an accelerator that gave a blank mask would pass."""
    model = predictor.runner.path
    samples = [Sample(photo, None, None)] if photo else bundled_samples()
    for sample in samples:
        if not (sample.depth or predictor.runner.contract.depth_optional or photo):
            continue
        image, depth = predictor.model_inputs(sample.photo, sample.depth)
        mask = to_grey_levels(predictor.runner.run(image, depth))
        if np.abs(mask - np.median(mask)).mean() > TOLERANCE:
            blocks = (image, depth, mask) if predictor.runner.contract.depth else (image, mask)
            return b"".join(block.tobytes() for block in blocks)
    raise MobileSodError(
        f"{model} finds no object in {photo or 'the sample photos'}, so it cannot be checked in "
        "the app. Pass --photo with one in which it does. That photo goes into the app."
    )


def shippable(source: Path, suffixes: Sequence[str]) -> tuple[list[Path], list[str]]:
    """The folder's models, and a line for each that its report says failed."""
    found = sorted(path for suffix in suffixes for path in source.glob(f"*{suffix}"))
    failed = set()
    for folder in (source.resolve(), source.resolve().parent):
        if is_own_result(report := folder / "report.json"):
            with suppress(KeyError, TypeError, ValueError):
                entries = json.loads(report.read_bytes())["results"]
                failed |= {
                    folder / each["file"]
                    for each in entries
                    if each["status"] == "failed" and each.get("written", True)
                }
    is_apart = source.resolve().name == FAILED_FOLDER and is_own_result(report)
    models = [each for each in found if not is_apart and source.resolve() / each.name not in failed]
    if not models:
        raise MobileSodError(
            f"{source} holds no {' or '.join(suffixes)} file{' that passed parity' * bool(found)}. "
            "Name the folder that `mobile-sod convert --out` wrote."
        )
    return models, [
        f"Left out {each.name}: it failed parity." for each in found if each not in models
    ]


def require_one_checkpoint_each(contracts: Mapping[Path, Contract]) -> None:
    first: dict[str, Path] = {}
    for path, contract in contracts.items():
        other = first.setdefault(contract.model, path)
        if contracts[other].checkpoint != contract.checkpoint:
            raise MobileSodError(
                f"{other} and {path.name} come from different {contract.model} checkpoints. "
                "Remove the older one, or convert it again."
            )


def check_of(model: Path) -> Path:
    return model.with_name(model.name + CHECK_SUFFIX)


def install(
    source: Path,
    suffixes: Sequence[str],
    target: Path,
    photo: Path | None = None,
    *,
    force: bool = False,
) -> list[str]:
    """Replace the models that this added to `target` before, and nothing else. A line a file."""
    models, lines = shippable(source, suffixes)
    if source.resolve() == target.resolve():
        raise MobileSodError(f"{source} is the folder to be replaced. Convert into another one.")
    checks, contracts = {}, {}
    for model in models:
        try:
            predictor = mobile_sod.load(model)
            checks[model] = self_check(predictor, photo)
            contracts[model] = predictor.runner.contract
        except Unverifiable:
            lines.append(f"Left out {model.name}: it cannot run here, so it has no self-check.")
    if not checks:
        raise MobileSodError(f"No file in {source} runs here. Convert with no --delegate.")
    require_one_checkpoint_each(contracts)

    earlier = [
        each for each in target.glob("*") if check_of(each).is_file() and checkpoint_of(each)
    ]
    copies = {target / model.name: model for model in checks}
    guard = Guard([*models, photo], force=force)
    guard.check_derived(
        *copies, *earlier, *(check_of(each) for each in copies if each not in earlier)
    )
    with ExitStack() as drafts:  # Nothing is replaced until all are written.
        for copy, model in copies.items():
            drafts.enter_context(atomic(check_of(copy))).write_bytes(checks[model])
            draft = drafts.enter_context(atomic(copy))
            (shutil.copytree if model.is_dir() else shutil.copyfile)(model, draft)
            lines.append(f"Added {copy}")
    for stale in sorted(set(earlier) - set(copies)):
        (shutil.rmtree if stale.is_dir() else Path.unlink)(stale)
        check_of(stale).unlink()
        lines.append(f"Removed {stale}, which an earlier run added.")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="what `mobile-sod convert --out` wrote")
    parser.add_argument("app", choices=APPS)
    parser.add_argument("--into", type=Path, help="a folder in which to make the model folder")
    parser.add_argument("--photo", type=Path, help="for the self-check, in place of the samples")
    parser.add_argument("--force", action="store_true", help="replace other files of these names")
    arguments = parser.parse_args()
    target, suffixes = APPS[arguments.app]
    if arguments.into:
        target = arguments.into / target.name
    with exit_on_error():
        print(
            *install(arguments.folder, suffixes, target, arguments.photo, force=arguments.force),
            sep="\n",
        )


if __name__ == "__main__":
    main()
