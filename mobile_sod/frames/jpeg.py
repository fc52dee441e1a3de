"""Where a JPEG ends, and what follows it in its file."""

import re
from collections.abc import Iterator
from io import BytesIO

from PIL import Image

START, END = b"\xff\xd8\xff", b"\xff\xd9"
# Not a stuffed byte, a restart or padding, which all occur within a scan.
MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")
MAX_PICTURES = 32
# A decoder that is still reading takes this in, whichever restart it is waiting for.
NOISE = b"".join(bytes(range(37, 101)) + bytes([0xFF, 0xD0 + restart]) for restart in range(8))


def end_of(content: bytes, start: int = 0) -> int:
    """Just after the JPEG that begins there. Segments are stepped over: they hold thumbnails."""
    place = start + 2
    while marker := MARKER.search(content, place):
        if marker[0] == END:
            return marker.end()
        if marker[0] == START[:2]:
            return marker.start()
        place = marker.end() + int.from_bytes(content[marker.end() : marker.end() + 2])
    return len(content)


def further_pictures(content: bytes) -> Iterator[bytes]:
    """Those after the first. An MPO's index is not used, since editors leave it out of date."""
    end = end_of(content)
    for _ in range(MAX_PICTURES):
        if (start := content.find(START, end)) < 0:
            return
        end = end_of(content, start)
        yield content[start:end]


def without_end_marker(content: bytes) -> Image.Image | None:
    """The picture, if that marker is all that it lacks. Then nothing put after it changes it."""
    plain, noisy = (
        Image.open(BytesIO(content + tail + END), formats=["JPEG"]) for tail in (b"", NOISE)
    )
    return plain if plain.tobytes() == noisy.tobytes() else None
