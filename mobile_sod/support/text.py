"""Names and messages from outside reach a terminal as text, never as its commands."""

import io
import re
import sys

# The C0 and C1 controls but for tab and newline, and the marks that reorder what is shown.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


class _Printable(io.TextIOWrapper):
    def write(self, text: str) -> int:
        super().write(printable(text))
        return len(text)


def keep_output_printable() -> None:
    """For the rest of the program. What the terminal's encoding lacks is escaped, too."""
    sys.stdout, sys.stderr = (
        _Printable(stream.buffer, stream.encoding, "backslashreplace", line_buffering=True)
        for stream in (sys.stdout, sys.stderr)
    )
