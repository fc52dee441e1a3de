"""Measured tables, and their places in the docs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mobile_sod.errors import MobileSodError
from mobile_sod.support.files import atomic


@dataclass(frozen=True)
class Table:
    name: str
    """A page holds it on the lines after `<!-- figures: name -->`."""
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        head, *body = (f"| {' | '.join(row)} |\n" for row in (self.headings, *self.rows))
        return "".join([head, "|---" * len(self.headings) + "|\n", *body])


def write_into(pages: Iterable[Path], table: Table) -> Path:
    """Replace the table under its marker, and return the page that has it."""
    place = re.compile(rf"^(<!-- figures: {re.escape(table.name)} -->\n)(?:\|.*\n)*", re.MULTILINE)
    for page in pages:
        text = page.read_text(encoding="utf-8")
        if found := place.search(text):
            with atomic(page) as draft:
                rewritten = text[: found.end(1)] + table.markdown() + text[found.end() :]
                draft.write_text(rewritten, encoding="utf-8")
            return page
    raise MobileSodError(f"No page has the line <!-- figures: {table.name} -->. Add it to one.")
