"""Writing a result in the format that its name asks for."""

from pathlib import Path
from typing import Any
from zlib import Z_RLE

from PIL import Image

from mobile_sod.errors import MobileSodError
from mobile_sod.support.files import atomic

JPEG = {"quality": 95}
TIFF = {"compression": "tiff_adobe_deflate"}
OPTIONS: dict[str, dict[str, Any]] = {
    # After PNG's own filters, run lengths pack photos as well as a full search, and much sooner.
    ".png": {"compress_type": Z_RLE},
    ".jpg": JPEG,
    ".jpeg": JPEG,
    ".webp": {"quality": 95, "method": 2},
    ".tif": TIFF,
    ".tiff": TIFF,
}


def require_format(target: Path, *, transparent: bool) -> None:
    options = OPTIONS.get(target.suffix.lower())
    if options is None:
        raise MobileSodError(f"Cannot write {target}. End its name in {', '.join(OPTIONS)}.")
    if transparent and options is JPEG:
        raise MobileSodError(
            f"{target} cannot hold transparency. End its name in .png, or add --background."
        )


def save(picture: Image.Image, target: Path) -> None:
    profile = picture.info.get("icc_profile")
    with atomic(target) as draft:
        try:
            picture.save(draft, icc_profile=profile, **OPTIONS[target.suffix.lower()])
        except ValueError as error:  # Such as WebP's limit on a side.
            raise MobileSodError(f"Cannot write {target}: {error}. Use .png.") from error
