"""What a mask of ours says about itself. It is in the PNG, so no kill can part the two."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from mobile_sod.contract import METADATA_KEY
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.decoding import opened
from mobile_sod.frames.saving import OPTIONS
from mobile_sod.support.files import atomic
from mobile_sod.support.marks import is_own_result


@dataclass(frozen=True)
class Note:
    model: str
    checkpoint: str
    doubt: float
    kept: bool
    """Where it was put. If it lies elsewhere, the user has moved it."""


def write_mask(mask: Image.Image, note: Note, target: Path) -> None:
    text = PngInfo()
    text.add_text(METADATA_KEY, json.dumps(asdict(note)))
    with atomic(target) as draft:
        mask.save(draft, pnginfo=text, **OPTIONS[".png"])


def read_note(mask: Path) -> Note | None:
    """None for a mask that the user has edited or supplied."""
    if is_own_result(mask):
        with (
            suppress(MobileSodError, KeyError, TypeError, ValueError),
            opened(mask, mask) as picture,
        ):
            said = Note(**json.loads(picture.info[METADATA_KEY]))
            if 0 <= said.doubt <= 1:
                return Note(str(said.model), str(said.checkpoint), said.doubt, bool(said.kept))
    return None
