"""Does an exported file give the masks of its float checkpoint?"""

import heapq
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from converters.inputs import frame_of
from converters.parity.agreement import Agreement, Difference
from converters.parity.departure import Departure, first_departure
from mobile_sod.data.datasets import Sample
from mobile_sod.data.masks import label_of
from mobile_sod.errors import MobileSodError, Unverifiable
from mobile_sod.evaluation.scores import HEADINGS, Scores, Tally, add_tallies, score_picture
from mobile_sod.frames.levels import to_grey_levels
from mobile_sod.runtimes import Runner, open_runner
from mobile_sod.runtimes.pytorch import PyTorchRunner, torch_threads
from mobile_sod.runtimes.runner import Mask, Pixels
from mobile_sod.support.parallel import map_in_order
from mobile_sod.support.progress import Progress, silent
from mobile_sod.weights import ModelName, locate, shipped_checkpoints

WORST_KEPT = 3


@dataclass(frozen=True)
class Comparison:
    """One picture through both models."""

    photo: Path
    image: Pixels
    depth: Pixels
    reference: Mask
    candidate: Mask
    difference: Difference
    tally: Tally | None
    """The candidate's scores, if the picture has a label."""


@dataclass(frozen=True)
class Verdict:
    file: Path
    unverified: str | None = None
    """Why the file could not be run here. It then neither passes nor fails."""
    runtime: str | None = None
    emulated: bool = False
    reference_runtime: str | None = None
    agreement: Agreement | None = None
    failures: tuple[str, ...] = ()
    scores: Scores | None = None
    reference_scores: Scores | None = None
    departure: Departure | None = None
    worst: tuple[Comparison, ...] = ()

    @property
    def status(self) -> str:
        return "unverified" if self.unverified else "failed" if self.failures else "passed"

    @property
    def result(self) -> str:
        return f"{self.status} (emulated)" if self.emulated else self.status

    @property
    def score_changes(self) -> dict[str, float]:
        if not (self.scores and self.reference_scores):
            return {}
        return {
            key: getattr(self.scores, key) - getattr(self.reference_scores, key) for key in HEADINGS
        }

    def as_json(self) -> dict[str, Any]:
        details = {
            "scores": self.scores,
            "reference_scores": self.reference_scores,
            "departure": self.departure,
        }
        return {
            "file": self.file.name,
            "status": self.status,
            "failures": self.failures,
            "unverified": self.unverified,
            "runtime": self.runtime,
            "emulated": self.emulated,
            "reference_runtime": self.reference_runtime,
            **(asdict(self.agreement) if self.agreement else {}),
            **{key: asdict(value) if value else None for key, value in details.items()},
            "score_changes": self.score_changes,
            "worst_pictures": [each.photo.name for each in self.worst],
        }


@dataclass
class _Candidate:
    """A file's results so far. Only the worst pictures are kept, so memory stays flat."""

    runner: Runner
    differences: list[Difference] = field(default_factory=list)
    worst: list[Comparison] = field(default_factory=list)
    tally: Tally | None = None

    def add(self, comparison: Comparison) -> None:
        self.differences.append(comparison.difference)
        self.tally = add_tallies(self.tally, comparison.tally)
        self.worst = heapq.nsmallest(
            WORST_KEPT, [*self.worst, comparison], key=lambda each: each.difference.iou
        )


def check_files(
    files: Sequence[Path],
    samples: Sequence[Sample],
    reference: ModelName | None = None,
    progress: Progress = silent,
) -> list[Verdict]:
    """Without `reference`, each file is held to the shipped checkpoint of its model."""
    verdicts: dict[Path, Verdict] = {}
    groups: dict[Path, dict[Path, Runner]] = {}
    for file in files:
        try:
            runner = open_runner(file)
        except Unverifiable as error:
            verdicts[file] = Verdict(file, unverified=str(error))
        else:
            groups.setdefault(_reference_of(runner, reference), {})[file] = runner
    for checkpoint, runners in groups.items():
        found = _compare(PyTorchRunner(checkpoint), list(runners.values()), samples, progress)
        verdicts |= zip(runners, found, strict=True)
    return [verdicts[file] for file in files]


def _reference_of(runner: Runner, given: ModelName | None) -> Path:
    if given:
        return locate(given)
    if runner.contract.model not in shipped_checkpoints():
        raise MobileSodError(f"Name the checkpoint of {runner.path} with --reference.")
    return locate(runner.contract.model)


def _compare(
    reference: PyTorchRunner,
    runners: Sequence[Runner],
    samples: Sequence[Sample],
    progress: Progress,
) -> list[Verdict]:
    for runner in runners:
        if runner.contract.checkpoint != reference.contract.checkpoint:
            raise MobileSodError(
                f"{runner.path} was converted from checkpoint {runner.contract.checkpoint}, but "
                f"{reference.path.name} is {reference.contract.checkpoint}. "
                "Name the right one with --reference."
            )
    candidates = [_Candidate(runner) for runner in runners]
    reference_tally = None
    # Each picture has a thread, so torch needs none of its own.
    with torch_threads(1):
        outcomes = map_in_order(partial(_compare_picture, reference, runners), samples)
        for done, outcome in enumerate(outcomes, 1):
            if isinstance(outcome, MobileSodError):
                raise outcome
            tally, comparisons = outcome
            reference_tally = add_tallies(reference_tally, tally)
            for candidate, comparison in zip(candidates, comparisons, strict=True):
                candidate.add(comparison)
            progress(f"Comparing with {reference.contract.model}", done, len(samples))
    return [_verdict(candidate, reference, reference_tally) for candidate in candidates]


def _compare_picture(
    reference: PyTorchRunner, runners: Sequence[Runner], sample: Sample
) -> tuple[Tally | None, list[Comparison]]:
    frame = frame_of(sample, reference.checkpoint.config)
    photo, image, depth = frame.photo, frame.image, frame.depth
    expected = reference.run(image, depth)
    label = label_of(sample, photo.pixels.size) if sample.mask else None

    def score(mask: Mask) -> Tally | None:
        return None if label is None else score_picture(to_grey_levels(mask), label)

    comparisons = []
    for runner in runners:
        found = runner.run(image, depth)
        if found.shape != expected.shape:
            raise MobileSodError(
                f"{runner.path} gives a mask of {found.shape}, not {expected.shape}. "
                "Convert its checkpoint again."
            )
        difference = Difference.between(expected, found)
        comparisons.append(
            Comparison(sample.photo, image, depth, expected, found, difference, score(found))
        )
    return score(expected), comparisons


def _verdict(
    candidate: _Candidate, reference: PyTorchRunner, reference_tally: Tally | None
) -> Verdict:
    runner, agreement = candidate.runner, Agreement.over(candidate.differences)
    verdict = Verdict(
        runner.path,
        runtime=runner.runtime,
        emulated=runner.emulated,
        reference_runtime=reference.runtime,
        agreement=agreement,
        failures=tuple(agreement.failures(runner.contract.precision)),
        scores=candidate.tally.scores() if candidate.tally else None,
        reference_scores=reference_tally.scores() if reference_tally else None,
        worst=tuple(candidate.worst),
    )
    if not verdict.failures:
        return verdict
    worst = candidate.worst[0]
    departure = first_departure(reference.checkpoint, runner, worst.image, worst.depth)
    return replace(verdict, departure=departure)
