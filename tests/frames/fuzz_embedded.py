"""One damaged portrait for each roll of the dice. tests/fuzzing.py rolls them."""

import re
from functools import cache

import numpy as np

from mobile_sod import MobileSodError
from mobile_sod.frames.inputs import read_frame
from tests.frames.portraits import dynamic_depth, gcontainer, gdepth, iphone

PIXELS = np.uint8(np.indices((24, 32, 3)).sum(0) * 4)
METRES = 1.5 + np.indices((12, 16)).sum(0) / 8
FIELDS = "Near", "Far", "Format", "DepthURI", "ItemSemantic", "Data"
VALUES = "", "0", "-1", "nan", "inf", "1e308", "5e-324", "9" * 400, "Depth", "RangeInverse", "=A"
PIECES = b"", b"\xff\xd8\xff", b"\xff\xd9", b"\xff\xe1\0\0", b"<a>" * 999, bytes(9), b"\xff" * 9


@cache
def _sound(write):
    return write(PIXELS, METRES)


def embedded_depth(dice, folder):
    write = dice.choice([gdepth, dynamic_depth, gcontainer, iphone])
    if write in (gdepth, dynamic_depth) and dice.random() < 0.3:
        content = bytearray(write(PIXELS, METRES, **{dice.choice(FIELDS): dice.choice(VALUES)}))
    else:
        content = bytearray(_sound(write))
    for _ in range(dice.randint(0, 3)):
        place, roll = dice.randrange(len(content)), dice.random()
        if roll < 0.25 and (digits := list(re.finditer(rb'(?<=[">])[\d.]+', content))):
            start, end = dice.choice(digits).span()
            content[start:end] = dice.choices(b"0019-e", k=end - start)
        elif roll < 0.4 and (markers := list(re.finditer(rb"\xff[\xc0-\xe2]", content))):
            place = min(dice.choice(markers).end() + dice.randrange(8), len(content) - 1)
            content[place] = dice.choice([0, 1, 8, 255])
        elif roll < 0.8:
            content[place] = dice.choice([dice.randrange(256), *b'\0\xff<>"-.09ez'])
        else:
            content[place + 1 : place + dice.choice([1, 9, 300, 99999])] = dice.choice(PIECES)
    (path := folder / "a.jpg").write_bytes(content)
    frame = read_frame(path, None, 32, either_polarity=True)
    assert frame.depth.shape == (32, 32)
    assert frame.depth.any() == frame.depth_source.startswith("embedded")
    assert "memory" not in frame.depth_source
    if frame.depth_source.startswith("no depth ("):
        raise MobileSodError(frame.depth_source)
