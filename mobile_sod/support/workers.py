"""A process of our own that answers each line of JSON with another, and dies with its parent.

`multiprocessing` would run the user's script again in each child, and its pools lose every job
when one worker crashes.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from mobile_sod.errors import MobileSodError


class WorkerStoppedError(Exception):
    def __init__(self, status: int, *, timed_out: bool) -> None:
        self.status, self.timed_out = status, timed_out


class Worker:
    def __init__(self, module: str) -> None:
        """`module` calls `serve` when it is run."""
        # It imports from where this process does, and not from the user's current folder (-P).
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )

    def send(self, request: object) -> None:
        assert self._process.stdin
        with suppress(OSError):  # It has died, which `receive` reports.
            os.write(self._process.stdin.fileno(), json.dumps(request).encode() + b"\n")

    def receive(self, timeout: float = threading.TIMEOUT_MAX) -> Any:
        assert self._process.stdout
        watchdog = threading.Timer(timeout, self.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            line = self._process.stdout.readline()
            if not line.endswith(b"\n"):
                timed_out = watchdog.finished.wait(0.1)
                raise WorkerStoppedError(self._process.wait(), timed_out=timed_out)
        finally:
            watchdog.cancel()
        answer = json.loads(line)
        if "error" in answer:
            raise MobileSodError(answer["error"])
        return answer["result"]

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with self._process:
            self.kill()


def serve(respond: Callable[[Any], object]) -> None:
    # The libraries' native code prints too, so the answers get the real output to themselves.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    requests: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        for line in os.fdopen(os.dup(0), "rb"):
            requests.put(line)
        os._exit(0)  # Nobody is left to want the answer.

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            answer = {"result": respond(json.loads(requests.get()))}
        except MobileSodError as error:
            answer = {"error": str(error)}
        print(json.dumps(answer), file=answers, flush=True)
