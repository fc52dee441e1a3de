"""JSON, checked against a structure and decoded no further than that needs."""

import codecs
from pathlib import Path
from typing import TypeVar

import msgspec

from mobile_sod.data.formats.common import read_bytes
from mobile_sod.errors import MobileSodError

Content = TypeVar("Content")


def decode(content: bytes | msgspec.Raw, kind: type[Content], source: object, name: str) -> Content:
    try:
        return msgspec.json.decode(content, type=kind, strict=False)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise MobileSodError(
            f"{source} is not {name} in UTF-8: {error}. Export it again."
        ) from error


def load(path: Path, kind: type[Content], name: str) -> Content:
    return decode(read_bytes(path).removeprefix(codecs.BOM_UTF8), kind, path, name)
