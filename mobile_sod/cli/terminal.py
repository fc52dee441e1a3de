"""Progress bars and tables."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import TextIO

from mobile_sod.support.logs import quietly
from mobile_sod.support.progress import REMARK, Progress
from mobile_sod.support.text import printable

SECONDS_BETWEEN_LINES = 30


@contextmanager
def working(*, verbose: bool = False) -> Iterator[Progress]:
    """Show a job's progress on standard error, and nothing else unless `verbose`."""
    with showing_progress() as shown, quietly(shown, verbose=verbose) as progress:
        yield progress


@contextmanager
def showing_progress() -> Iterator[Progress]:
    with ExitStack() as stack:
        screen = stack.enter_context(os.fdopen(os.dup(2), "w", errors="replace"))
        show = stack.enter_context(_bar(screen)) if screen.isatty() else _Lines(screen)

        def progress(task: str, done: int, total: int, note: str = "") -> None:
            show(printable(task), done, total, printable(note))

        yield progress


@contextmanager
def _bar(screen: TextIO) -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=Console(file=screen),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        speed_estimate_period=300,
    )
    tasks: dict[str, progress.TaskID] = {}

    def show(task: str, done: int, total: int, note: str = "") -> None:
        if task == REMARK:
            bar.console.out(note, highlight=False)
            return
        if task not in tasks:
            tasks[task] = bar.add_task(task, total=total, completed=done, note=note)
        bar.update(tasks[task], completed=done, total=total, note=note)

    with bar:
        yield show


class _Lines:
    """For a log file: an occasional line in place of a bar."""

    def __init__(self, screen: TextIO) -> None:
        self.screen = screen
        self.last: dict[str, tuple[float, int]] = {}

    def __call__(self, task: str, done: int, total: int, note: str = "") -> None:
        if task == REMARK:
            print(note, file=self.screen, flush=True)
            return
        now = time.monotonic()
        then, done_then = self.last.setdefault(task, (now, done))
        if now - then >= SECONDS_BETWEEN_LINES and done > done_then:
            left = timedelta(seconds=round((now - then) * (total - done) / (done - done_then)))
            print(
                f"{task} {done}/{total}, {left} left. {note}".strip(), file=self.screen, flush=True
            )
            self.last[task] = now, done


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Cells are plain text, whatever brackets a file's name holds, and are never cut short."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(printable(heading)), overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 240, color_system=None).print(table)
