"""The files and scores that several benchmarks need, each made once."""

import hashlib
import json
import tempfile
from dataclasses import dataclass, field
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from skimage.data import astronaut

import converters
import mobile_sod
from benchmarks.commands import MOBILE_SOD, run
from mobile_sod.data.datasets import find_samples
from mobile_sod.data.entries import spread
from mobile_sod.evaluation.evaluate import evaluate_model
from mobile_sod.evaluation.scores import Scores
from mobile_sod.support.files import atomic
from mobile_sod.weights import locate

TITLES = {"pocketsal": "PocketSal", "mobilesal": "MobileSal", "ltdnet": "LTDNet"}


def _digest(model: str) -> str:
    packages = (Path(str(each.__file__)).parent for each in (converters, mobile_sod))
    sources = locate(model), *sorted(path for root in packages for path in root.rglob("*.py"))
    libraries = str(sorted((each.name, each.version) for each in distributions())).encode()
    return hashlib.sha256(libraries + b"".join(map(Path.read_bytes, sources))).hexdigest()[:12]


@dataclass
class Materials:
    data: Path
    """It holds the training and validation sets."""
    cache: Path
    """For converted files, which take minutes, from one run to the next."""
    scratch: Path
    _scores: dict[tuple[Path, str, bool], Scores] = field(default_factory=dict)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def converted(self, model: str) -> Path:
        """A shipped model's six files, made again whenever it, the code or a library changes."""
        folder = self.cache / f"{model}-{_digest(model)}"
        if not folder.exists():
            # convert also writes the files that fail its checks, and those must not be kept.
            with atomic(folder) as draft:
                run(*MOBILE_SOD, "convert", model, "--data", self.data / "nlpr-val", "--out", draft)
        return folder

    def int8_file(self, model: str) -> Path:
        return self.converted(model) / f"{model}-int8.tflite"

    def report(self, model: str) -> list[dict[str, Any]]:
        results: list[dict[str, Any]] = json.loads(
            (self.converted(model) / "report.json").read_bytes()
        )["results"]
        return results

    def scores(self, model: Path, name: str, *, use_depth: bool) -> Scores:
        if (key := (model, name, use_depth)) not in self._scores:
            samples = find_samples(self.data / name)
            tally = evaluate_model(mobile_sod.load(model), samples, use_depth=use_depth)
            self._scores[key] = tally.scores()
        return self._scores[key]

    def training_set(self, count: int) -> Path:
        """That many pictures of duts-train, as links."""
        root = self.scratch / f"{count}-pictures"
        if not root.exists():
            for sample in spread(find_samples(self.data / "duts-train"), count):
                for path in sample.files:
                    (root / path.parent.name).mkdir(parents=True, exist_ok=True)
                    (root / path.parent.name / path.name).symlink_to(path.resolve())
        return root

    def photo(self, megapixels: float) -> Path:
        """With a sensor's grain, without which an enlargement would decode unfairly fast."""
        path = self.scratch / f"{megapixels}-megapixels.jpg"
        if not path.exists():
            height = round((megapixels * 0.75e6) ** 0.5)
            photo = Image.fromarray(astronaut()).resize((height * 4 // 3, height))
            grain = np.random.default_rng(0).integers(0, 256, photo.size[::-1], np.uint8)
            Image.blend(photo, Image.fromarray(grain).convert("RGB"), 0.04).save(path, quality=92)
        return path
