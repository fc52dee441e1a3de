"""What every model file says about itself, so that a runner needs nothing beside it."""

import json
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path

from mobile_sod.errors import MobileSodError

FORMAT_VERSION = 1
METADATA_KEY = "mobile_sod"
MAX_INPUT_SIZE = 4096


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
            fields = json.loads(text or "")
            require_known_version(fields["format_version"], source)
            return cls(**fields)
        except (ValueError, TypeError, KeyError) as error:
            raise MobileSodError(
                f"{source} does not describe itself, so `mobile-sod convert` did not write it. "
                "Convert its checkpoint again."
            ) from error


def require_known_version(version: int, source: Path) -> None:
    if version > FORMAT_VERSION:
        raise MobileSodError(
            f"{source} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade mobile-sod."
        )
