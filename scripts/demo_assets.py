"""Give a demo app the models that `mobile-sod convert` wrote, each with its self-check.

    python scripts/demo_assets.py DIR android|ios [--photo FILE]

The app's model folder gets each file that the app can run. Beside each goes `<file name>.check`,
three blocks of bytes with no header, rows from the top:

    image   input_size x input_size x 3   RGB
    depth   input_size x input_size
    mask    mask_size x mask_size         what the file gives on this machine, times 255

An accelerator passes if its mask is within TOLERANCE grey levels of that one, on average.
"""

import argparse
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import mobile_sod
from mobile_sod.contract import suffixes_for
from mobile_sod.data.datasets import Sample
from mobile_sod.data.samples import bundled_samples
from mobile_sod.errors import MobileSodError, Unverifiable, exit_on_error
from mobile_sod.frames.levels import to_grey_levels
from mobile_sod.support.files import atomic

ROOT = Path(__file__).resolve().parents[1]
# By app: its model folder, and the files that it runs.
APPS = {
    "android": (ROOT / "android_demo/app/src/main/assets/models", suffixes_for("android")),
    "ios": (ROOT / "ios_demo/Models", suffixes_for("ios")),
}
CHECK_SUFFIX = ".check"
TOLERANCE = 5


def self_check(model: Path, photo: Path | None = None) -> bytes:
    """On a photo with an object in it, or an accelerator that gave a blank mask would pass."""
    predictor = mobile_sod.load(model)
    samples = [Sample(photo, None, None)] if photo else bundled_samples()
    for sample in samples:
        if not (sample.depth or predictor.runner.contract.depth_optional or photo):
            continue
        image, depth = predictor.model_inputs(sample.photo, sample.depth)
        mask = to_grey_levels(predictor.runner.run(image, depth))
        if np.abs(mask - np.median(mask)).mean() > TOLERANCE:
            return image.tobytes() + depth.tobytes() + mask.tobytes()
    raise MobileSodError(
        f"{model} finds no object in {photo or 'the sample photos'}, so it cannot be checked in "
        "the app. Pass --photo with one in which it does. That photo goes into the app."
    )


def install(
    source: Path, suffixes: Sequence[str], target: Path, photo: Path | None = None
) -> list[str]:
    """Replace the models in `target`, or on any failure leave it alone. Returns a line a file."""
    models = sorted(path for suffix in suffixes for path in source.glob(f"*{suffix}"))
    if not models:
        raise MobileSodError(
            f"{source} holds no {' or '.join(suffixes)} file. "
            "Name the folder that `mobile-sod convert --out` wrote."
        )
    if source.resolve().is_relative_to(target.resolve()):
        raise MobileSodError(f"{source} is the folder to be replaced. Convert into another one.")
    lines = []
    with atomic(target) as draft:
        draft.mkdir()
        for model in models:
            try:
                (draft / f"{model.name}{CHECK_SUFFIX}").write_bytes(self_check(model, photo))
            except Unverifiable:
                lines.append(f"Left out {model.name}: it cannot run here, so it has no self-check.")
                continue
            (shutil.copytree if model.is_dir() else shutil.copyfile)(model, draft / model.name)
            lines.append(f"Added {target / model.name}")
        if not any(draft.iterdir()):
            raise MobileSodError(f"No file in {source} runs here. Convert with no --delegate.")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="what `mobile-sod convert --out` wrote")
    parser.add_argument("app", choices=APPS)
    parser.add_argument("--into", type=Path, help="a folder in which to make the model folder")
    parser.add_argument("--photo", type=Path, help="for the self-check, in place of the samples")
    arguments = parser.parse_args()
    target, suffixes = APPS[arguments.app]
    if arguments.into:
        target = arguments.into / target.name
    with exit_on_error():
        print(*install(arguments.folder, suffixes, target, arguments.photo), sep="\n")


if __name__ == "__main__":
    main()
