"""How large a picture may be."""

from mobile_sod.errors import MobileSodError

MAX_PIXELS = 210_000_000
MAX_TEXT_BYTES = 256 * 2**20
"""In a PNG, where Photoshop lists every document that was ever pasted in."""


def require_size(size: tuple[int, ...], name: object) -> None:
    if not all(size):
        raise MobileSodError(f"{name} has no pixels.")
    if size[0] * size[1] > MAX_PIXELS:
        raise too_large(name)


def too_large(name: object) -> MobileSodError:
    return MobileSodError(
        f"{name} is over the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down."
    )
