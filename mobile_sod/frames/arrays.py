"""Depth that was saved by NumPy. Nothing is unpickled, or read before its size is checked."""

import re
from io import SEEK_END
from math import prod
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from mobile_sod.errors import MobileSodError
from mobile_sod.frames.limits import MAX_PIXELS, too_large

ZIP = b"PK\3\4"
NAMED_AS_DEPTH = re.compile(r"depths?(_?map)?|disp(arity)?", re.IGNORECASE)


def read_array(file: IO[bytes], name: object) -> tuple[NDArray[Any], str] | None:
    """The array, and its name within an .npz. None if the file is neither that nor an .npy."""
    start = file.read(len(npy.MAGIC_PREFIX))
    if start == npy.MAGIC_PREFIX:
        return _read_npy(file, file.seek(0, SEEK_END), name), ""
    if not start.startswith(ZIP):
        return None
    with ZipFile(file) as archive:
        keys = [each.removesuffix(".npy") for each in archive.namelist() if each.endswith(".npy")]
        named = sorted(filter(NAMED_AS_DEPTH.fullmatch, keys), key=str.lower)
        chosen = named[:1] or [key for key in keys if len(keys) == 1 or "depth" in key.lower()]
        if len(chosen) != 1:
            raise MobileSodError(
                f"{name} holds {len(keys)} arrays ({', '.join(keys[:10])}). Name one 'depth'."
            )
        member = archive.getinfo(f"{chosen[0]}.npy")
        with archive.open(member) as inner:
            return _read_npy(inner, member.file_size, name), chosen[0]


def _read_npy(file: IO[bytes], length: int, name: object) -> NDArray[Any]:
    file.seek(0)
    is_first = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)
    if prod(shape) > MAX_PIXELS:
        raise too_large(name)
    if dtype.kind not in "buif" or prod(shape) * dtype.itemsize > length - file.tell():
        raise MobileSodError(
            f"{name} is not a whole array of numbers. Save it again with numpy.save."
        )
    file.seek(0)
    return np.asarray(npy.read_array(file, allow_pickle=False))
