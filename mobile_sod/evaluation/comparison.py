"""Several models and folders of maps, over several data sets."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from mobile_sod import load
from mobile_sod.data.datasets import DataSet, Sample, Split, Summary
from mobile_sod.data.fingerprints import fingerprint_file
from mobile_sod.data.names import distinct_names
from mobile_sod.data.seen import seen_by
from mobile_sod.evaluation.evaluate import evaluate_maps, evaluate_model
from mobile_sod.evaluation.published import PublishedRow, published_rows
from mobile_sod.evaluation.scores import Scores, Tally
from mobile_sod.support.parallel import map_in_order
from mobile_sod.support.progress import Progress, silent


@dataclass(frozen=True)
class Evaluation:
    """One model, or one folder of maps, on one data set."""

    data: str
    source: str
    scores: Scores
    found: Summary
    trained_on: int
    """How many of the pictures the model was trained on, as far as it has a record."""
    validated_on: int
    """How many of the others its checkpoint was chosen by."""
    published: tuple[PublishedRow, ...]
    """The papers' rows for this data set, unless these scores do not compare with them."""
    tally: Tally = field(repr=False, compare=False)

    @property
    def has_seen(self) -> bool:
        return bool(self.trained_on or self.validated_on)

    def as_json(self) -> dict[str, Any]:
        return {
            "data": self.data,
            "source": self.source,
            **asdict(self.scores),
            "split": self.found.split,
            "skipped": sum(map(len, self.found.skipped.values())),
            "labelled_by": self.found.labelled_by,
            "trained_on": self.trained_on,
            "validated_on": self.validated_on,
        }


def source_names(results: Sequence[Evaluation]) -> dict[str, str]:
    """What tables and plots call each model or folder."""
    sources = list(dict.fromkeys(each.source for each in results))
    return dict(zip(sources, distinct_names(list(map(Path, sources))), strict=True))


@dataclass
class Scorer:
    sets: Sequence[DataSet]
    progress: Progress = silent

    def score_model(
        self, name: str, path: Path, *, use_depth: bool, refine: bool
    ) -> list[Evaluation]:
        predictor = load(path)
        runner, results = predictor.runner, []
        history = runner.checkpoint.history if hasattr(runner, "checkpoint") else ()
        seen = seen_by(runner.contract.checkpoint, history, path)
        for index, data in enumerate(self.sets):
            tally = evaluate_model(
                predictor, data.samples, use_depth=use_depth, refine=refine, progress=self.progress
            )
            has_record = len(seen.trained_on) or len(seen.validated_on)
            pictures = self._fingerprints[index] if has_record else []
            others = [each for each in pictures if each not in seen.trained_on]
            validated = sum(each in seen.validated_on for each in others)
            results.append(self._result(index, name, tally, len(pictures) - len(others), validated))
        return results

    def score_maps(
        self, name: str, matched: Sequence[Sequence[tuple[Path, Sample]]]
    ) -> list[Evaluation]:
        tallies = (evaluate_maps(pairs, self.progress) for pairs in matched)
        return [self._result(index, name, tally) for index, tally in enumerate(tallies)]

    @cached_property
    def _fingerprints(self) -> list[list[bytes]]:
        photos = ([each.photo for each in data.samples] for data in self.sets)
        found = (map_in_order(fingerprint_file, paths) for paths in photos)
        return [[each for each in pictures if isinstance(each, bytes)] for pictures in found]

    def _result(
        self, index: int, source: str, tally: Tally, trained: int = 0, validated: int = 0
    ) -> Evaluation:
        data, name = self.sets[index], distinct_names([each.root for each in self.sets])[index]
        found = data.summary
        differs = trained or validated or found.labelled_by or found.split not in (None, Split.TEST)
        rows = () if differs else tuple(published_rows(str(data.root.resolve())))
        return Evaluation(name, source, tally.scores(), found, trained, validated, rows, tally)
