"""Keeping every core busy over many pictures, in flat memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from mobile_sod.errors import MobileSodError

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_order(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Iterator[Result | MobileSodError]:
    """Each item's result, or the error that a user can fix, so that one bad file stops nothing.

    Threads are enough: Pillow, NumPy and the runtimes release the interpreter lock.
    `Executor.map` would start every item at once, and hold all that a slow reader has not taken.
    """

    def attempt(item: Item) -> Result | MobileSodError:
        try:
            return work(item)
        except MobileSodError as error:
            # Its traceback would keep the decoded picture alive.
            return MobileSodError(str(error))

    workers = workers or usable_cores()
    pending: deque[Future[Result | MobileSodError]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            pending.append(pool.submit(attempt, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
