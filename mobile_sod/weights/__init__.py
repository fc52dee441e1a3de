"""The shipped models, and what a MODEL argument means."""

from os import PathLike
from pathlib import Path

from mobile_sod.contract import CHECKPOINT, Format
from mobile_sod.errors import MobileSodError

FOLDER = Path(__file__).parent
DEFAULT_MODEL = "pocketsal"
DEFAULT_FILE = FOLDER / f"{DEFAULT_MODEL}-int8{Format.LITERT.suffix}"
LABELLING_MODEL = "studiosal-int8"
CHECKPOINT_SUFFIX = CHECKPOINT.suffix

ModelName = str | PathLike[str]


def shipped_checkpoints() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob(f"*{CHECKPOINT_SUFFIX}"))}


def ready_files() -> dict[str, Path]:
    """They run without torch."""
    return {path.stem: path for path in sorted(FOLDER.glob(f"*{Format.LITERT.suffix}"))}


def locate(model: ModelName | None) -> Path:
    """`pocketsal` is a float checkpoint, `pocketsal-int8` a ready file, and nothing the default."""
    if model is None:
        return DEFAULT_FILE
    shipped = shipped_checkpoints() | ready_files()
    path = shipped.get(str(model).lower(), Path(model))
    if not path.exists():
        raise MobileSodError(
            f"There is no model '{model}'. Name a shipped one ({', '.join(shipped)}), "
            "or give the path of a checkpoint or an exported file."
        )
    return path
