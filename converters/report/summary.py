"""What a conversion found, as table cells and as report.json."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from converters.audit import Audit
from converters.lowering import Export
from converters.parity.check import Verdict
from mobile_sod.support.files import write_report

HEADINGS = ("File", "Size", "Result", "Mean IoU", "Delegated", "Host p50")


class Timing(Protocol):
    @property
    def samples_ms(self) -> Sequence[float]: ...
    @property
    def p50_ms(self) -> float: ...
    @property
    def p90_ms(self) -> float: ...


@dataclass(frozen=True)
class Converted:
    export: Export
    verdict: Verdict
    audit: Audit
    timing: Timing | None
    """None where this computer cannot run the file itself."""

    @property
    def cells(self) -> list[str]:
        """Under HEADINGS, in the terminal and on the page alike."""
        verdict, audit = self.verdict, self.audit
        delegated = "-"
        if audit.delegated is not None:
            pieces = "1 piece" if audit.partitions == 1 else f"{audit.partitions} pieces"
            delegated = f"{audit.delegated}/{audit.total - audit.at_ends}, {pieces}"
            if audit.at_ends:
                delegated += f", {audit.at_ends} casts outside"
        return [
            verdict.file.name,
            f"{audit.size_bytes / 1e6:.2f} MB",
            verdict.result,
            f"{verdict.agreement.mean_iou:.4f}" if verdict.agreement else "-",
            delegated,
            f"{self.timing.p50_ms:.2f} ms" if self.timing else "-",
        ]

    def as_json(self) -> dict[str, Any]:
        return self.verdict.as_json() | {
            "format": self.export.format,
            "precision": self.export.precision,
            "size_bytes": self.audit.size_bytes,
            "operators": self.audit.total,
            "delegated": self.audit.delegated,
            "casts_at_ends": self.audit.at_ends,
            "partitions": self.audit.partitions,
            "findings": self.audit.findings,
            "p50_ms": self.timing and self.timing.p50_ms,
            "p90_ms": self.timing and self.timing.p90_ms,
        }


@dataclass(frozen=True)
class Conversion:
    model: str
    checkpoint: str
    host: str
    files: Sequence[Converted]

    def write_json(self, target: Path) -> None:
        entries = (each.as_json() for each in self.files)
        write_report(target, entries, model=self.model, checkpoint=self.checkpoint, host=self.host)
