"""One table of scores: for the terminal, or as CSV, Markdown or LaTeX."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from mobile_sod.evaluation.comparison import Evaluation, source_names
from mobile_sod.evaluation.scores import HEADINGS
from mobile_sod.support.files import atomic

NAMES = ("Data", "Source")
COLUMNS = (*NAMES, "Images", *HEADINGS.values())
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*-`'"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


@dataclass(frozen=True)
class Row:
    names: tuple[str, str]
    figures: tuple[str, ...]
    best: frozenset[int] = frozenset()
    """The places of the figures that no other source beats on this data set."""
    remark: str = ""


def rows_of(results: Sequence[Evaluation]) -> Iterator[Row]:
    """Nothing is ranked, or set beside the papers, where a model has seen the pictures."""
    names = source_names(results)
    for data, grouped in groupby(results, lambda each: each.data):
        group = list(grouped)
        values = [[round(getattr(each.scores, key), 4) for key in HEADINGS] for each in group]
        is_fair = not any(each.has_seen for each in group)
        peaks = [
            (min if key == "mae" else max)(column)
            for key, column in zip(HEADINGS, zip(*values, strict=True), strict=True)
        ]
        for each, own in zip(group, values, strict=True):
            best = {place + 1 for place, value in enumerate(own) if value == peaks[place]}
            figures = str(each.scores.images), *(f"{value:.4f}" for value in own)
            ranked = frozenset(best if is_fair and len(group) > 1 else ())
            yield Row((data, names[each.source]), figures, ranked, _remark(each))
        for row in group[0].published if is_fair else ():
            quoted = (f"{row.scores[key]:.3f}" if key in row.scores else "" for key in HEADINGS)
            yield Row((data, f"{row.model}, quoted from {row.source}"), ("", *quoted))


def _remark(result: Evaluation) -> str:
    counts = {"trained on": result.trained_on, "validated on": result.validated_on}
    seen = " and ".join(f"{verb} {count}" for verb, count in counts.items() if count)
    remarks = [f"{seen} of these pictures, so not comparable"] * bool(seen)
    if result.found.labelled_by:
        remarks.append(f"against model-labelled masks, by {result.found.labelled_by}")
    if skipped := sum(map(len, result.found.skipped.values())):
        remarks.append(f"{skipped} skipped")
    return "; ".join(remarks)


def cells_of(
    results: Sequence[Evaluation],
    text: Callable[[str], str] = str,
    bold: Callable[[str], str] = str,
) -> list[list[str]]:
    """The headings, then the rows. `text` makes a name safe, and `bold` marks the best figures."""
    rows = list(rows_of(results))
    table = [[*COLUMNS, "Note"]]
    for row in rows:
        figures = (bold(each) if at in row.best else each for at, each in enumerate(row.figures))
        *names, remark = (text(_one_line(each)) for each in (*row.names, row.remark))
        table.append([*names, *figures, remark])
    return table if any(row.remark for row in rows) else [line[:-1] for line in table]


def _one_line(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text)


def _csv(results: Sequence[Evaluation]) -> str:
    """A spreadsheet would run a cell that begins as a formula does. Some split at a semicolon."""
    table = cells_of(results, lambda text: re.sub(r"(^|;)(?=\s*[=+\-@])", r"\1'", text))
    csv.writer(content := io.StringIO(), lineterminator="\n").writerows(table)
    return content.getvalue()


def _markdown(results: Sequence[Evaluation]) -> str:
    head, *body = cells_of(
        results, lambda text: re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", text), "**{}**".format
    )
    rule = ["---" if each in (*NAMES, "Note") else "---:" for each in head]
    return "".join(f"| {' | '.join(line)} |\n" for line in (head, rule, *body))


def _latex(results: Sequence[Evaluation]) -> str:
    head, *body = cells_of(results, _latex_text, r"\textbf{{{}}}".format)
    columns = "".join("l" if each in (*NAMES, "Note") else "r" for each in head)
    lines = [rf"\begin{{tabular}}{{{columns}}}"]
    for group in ([head], *(list(rows) for _, rows in groupby(body, lambda line: line[0]))):
        lines += [r"\hline", *(" & ".join(line) + r" \\" for line in group)]
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])


def _latex_text(text: str) -> str:
    # One hyphen is itself, and only a second would make a dash of it.
    return re.sub(r"(?<=-)-|[^\w-]|_", lambda sign: _LATEX.get(sign[0], sign[0]), text)


WRITERS = {".csv": _csv, ".md": _markdown, ".tex": _latex}


def write_table(results: Sequence[Evaluation], target: Path) -> None:
    with atomic(target) as draft:
        draft.write_text(WRITERS[target.suffix.lower()](results), encoding="utf-8")
