"""What every model file says about itself, so that a runner needs nothing beside it."""

import json
import reprlib
from collections.abc import Container
from dataclasses import asdict, dataclass, fields
from enum import StrEnum
from pathlib import Path

from mobile_sod.errors import MobileSodError

FORMAT_VERSION = 1
METADATA_KEY = "mobile_sod"
MAX_INPUT_SIZE = 4096
MAX_THREADS = 256
MAX_DESCRIPTION_BYTES = 65536
FAILED_FOLDER = "failed"
"""Where in its output folder `convert` keeps the files that must not ship."""


class Format(StrEnum):
    LITERT = "litert"
    EXECUTORCH = "executorch"
    COREML = "coreml"

    @property
    def suffix(self) -> str:
        return FILE_TYPES[self].suffix


@dataclass(frozen=True)
class FileType:
    name: str
    """Also that of its module in runtimes/, audit/ and formats/."""
    suffix: str
    runner: str
    extra: str
    library: str
    """What writes it."""
    phones: tuple[str, ...] = ()


CHECKPOINT = FileType("pytorch", ".safetensors", "PyTorchRunner", "torch", "torch")
FILE_TYPES = {
    each.name: each
    for each in (
        FileType("litert", ".tflite", "LiteRTRunner", "litert", "litert_torch", ("android",)),
        FileType("coreml", ".mlpackage", "CoreMLRunner", "coreml", "coremltools", ("ios",)),
        FileType(
            "executorch", ".pte", "ExecuTorchRunner", "executorch", "executorch", ("android", "ios")
        ),
        CHECKPOINT,
    )
}
SUFFIXES = {each.suffix: each for each in FILE_TYPES.values()}


def file_type(path: Path) -> FileType:
    if path.suffix.lower() not in SUFFIXES:
        raise MobileSodError(f"{path} is not a model file. Models end in {', '.join(SUFFIXES)}.")
    return SUFFIXES[path.suffix.lower()]


def suffixes_for(phone: str) -> list[str]:
    return [suffix for suffix, each in SUFFIXES.items() if phone in each.phones]


class Delegate(StrEnum):
    """The backend that an ExecuTorch file is lowered for."""

    XNNPACK = "xnnpack"
    COREML = "coreml"
    VULKAN = "vulkan"
    QUALCOMM = "qualcomm"


class Precision(StrEnum):
    INT8 = "int8"
    FLOAT = "float"


@dataclass(frozen=True)
class Contract:
    """Inputs `image` and `depth` are raw pixels, 0 to 255. The output `mask` is a probability."""

    model: str
    input_size: int
    mask_size: int
    layout: str
    """`NHWC`, `NCHW`, or `image` for Core ML's pixel buffers."""
    precision: str
    depth_optional: bool
    """Trained for depth of either polarity and for photos without depth."""
    checkpoint: str
    """The fingerprint of the float weights that the file came from."""
    format_version: int = FORMAT_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes | None, source: Path) -> "Contract":
        try:
            if len(text or "") > MAX_DESCRIPTION_BYTES:
                raise ValueError("too long")
            values = json.loads(text or "")
            require_known_version(values["format_version"], source)
            contract = cls(**values)
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise MobileSodError(
                f"{source} does not describe itself, so `mobile-sod convert` did not write it. "
                "Convert its checkpoint again."
            ) from error
        sides = range(1, MAX_INPUT_SIZE + 1)
        allowed: dict[str, Container[object]] = {
            "input_size": sides,
            "mask_size": sides,
            "layout": ("NHWC", "NCHW", "image"),
            "precision": tuple(Precision),
        }
        for field in fields(cls):
            value = getattr(contract, field.name)
            if type(value) is not field.type or value not in allowed.get(field.name, [value]):
                raise MobileSodError(
                    f"{source} has a damaged description: its {field.name} cannot be "
                    f"{reprlib.repr(value)}. Convert its checkpoint again."
                )
        return contract


def require_known_version(version: object, source: Path) -> None:
    if type(version) is not int or version < 1:
        raise ValueError("its format version is not a positive integer")
    if version > FORMAT_VERSION:
        raise MobileSodError(
            f"{source} has format version {reprlib.repr(version)}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade mobile-sod."
        )
