"""The shipped models, and what a MODEL argument means."""

from os import PathLike
from pathlib import Path

from mobile_sod.contract import CHECKPOINT, Format
from mobile_sod.errors import MobileSodError

FOLDER = Path(__file__).parent
DEFAULT_MODEL = "pocketsal"
DEFAULT_FILE = FOLDER / f"{DEFAULT_MODEL}-int8{Format.LITERT.suffix}"
CHECKPOINT_SUFFIX = CHECKPOINT.suffix

ModelName = str | PathLike[str]


def shipped_checkpoints() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob(f"*{CHECKPOINT_SUFFIX}"))}


def locate(model: ModelName | None) -> Path:
    """A shipped name means its float checkpoint, and nothing means the shipped int8 file."""
    if model is None:
        return DEFAULT_FILE
    shipped = shipped_checkpoints()
    path = shipped.get(str(model).lower(), Path(model))
    if not path.exists():
        raise MobileSodError(
            f"There is no model '{model}'. Name a shipped one ({', '.join(shipped)}), "
            "or give the path of a checkpoint or an exported file."
        )
    return path
