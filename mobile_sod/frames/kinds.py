"""What a file is, by the end of its name."""

from pathlib import Path

from mobile_sod.errors import MobileSodError


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


PICTURE_SUFFIXES = _suffixes(
    "jpg jpeg jpe jfif mpo heic heif hif png bmp webp tif tiff avif gif ppm pgm pnm pfm jp2"
)
ARRAY_SUFFIXES = _suffixes("npy npz")
VIDEO_SUFFIXES = _suffixes("mp4 mov m4v 3gp mkv webm avi mts m2ts")
RAW = "a camera's raw file"
UNREAD = {
    RAW: _suffixes("dng cr2 cr3 nef nrw arw raf orf rw2 pef srw"),
    "a video": VIDEO_SUFFIXES,
    "an array": ARRAY_SUFFIXES,
    "a JPEG XL picture": _suffixes("jxl"),
    "an HDR rendering": _suffixes("exr hdr"),
    "an editor's own file": _suffixes("psd psb xcf"),
    "a document or a drawing": _suffixes("pdf svg eps"),
}
"""What people take for a photo, but is not read as one."""


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def unread_kind(path: Path) -> str | None:
    return next((kind for kind, ends in UNREAD.items() if path.suffix.lower() in ends), None)


def what_is(path: Path) -> str:
    """Why it is left out of a folder's photos."""
    if is_video(path):
        return "a video, which needs the 'video' extra"
    return unread_kind(path) or "not a photo"


def not_a_photo(name: object, kind: str) -> MobileSodError:
    return MobileSodError(
        f"{name} is {kind}, which is not read as a picture. Export it as PNG or JPEG."
    )
