"""The user's choices. The command line imports this at start, so it must stay light."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from math import floor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mobile_sod.errors import MobileSodError

Colour = tuple[int, int, int]
if TYPE_CHECKING:
    from mobile_sod.frames.photo import Source

    Background = Colour | Source
    """A string is a colour's name or code, or else a picture's path."""

BLUR, MAX_BLUR = 12, 200


class DepthFormat(StrEnum):
    AUTO = "auto"
    """8 bits are a picture of either polarity, and anything wider is distance."""
    DISTANCE = "distance"
    DISPARITY = "disparity"
    DEPTH16 = "depth16"


class Product(StrEnum):
    MASK = "mask"
    CUTOUT = "cutout"
    OVERLAY = "overlay"
    BLUR = "blur"


@dataclass(frozen=True)
class Settings:
    product: Product = Product.MASK
    background: "Background | None" = None
    """Behind a cut-out, in place of transparency."""
    threshold: float | None = None
    """Above it is object and the rest background. Without one, the mask stays soft."""
    refine: bool = True
    """Without it, the model's mask is only enlarged, and so is also raw."""
    use_depth: bool = True
    depth_format: DepthFormat = DepthFormat.AUTO
    raw: bool = False
    """The model's probability, with no clean-up and no second look."""
    at: tuple[int, int] | None = None
    """Only the subject at this (x, y) of the upright photo."""
    largest: bool = False
    """Only the largest subject."""
    crop: bool = False
    """Trim the result to the subjects that it shows."""
    blur: float | None = None
    """Its standard deviation, in thousandths of the photo's longer side. By default, BLUR."""

    def __post_init__(self) -> None:
        # Callers pass NumPy's numbers, which Pillow and JSON refuse.
        conversions: dict[str, Callable[[Any], object]] = {
            "product": Product,
            "background": _background,
            "threshold": float,
            "depth_format": DepthFormat,
            "at": _point,
            "blur": float,
        }
        for name, convert in conversions.items():
            if (value := getattr(self, name)) is not None:
                try:
                    object.__setattr__(self, name, convert(value))
                except (TypeError, ValueError, OverflowError) as error:
                    raise MobileSodError(f"`{name}` cannot be {value!r}: {error}.") from error
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise MobileSodError(f"The threshold is {self.threshold}. It must be from 0 to 1.")
        if self.blur is not None and not 0 <= self.blur <= MAX_BLUR:
            raise MobileSodError(f"The blur is {self.blur:g}. It must be from 0 to {MAX_BLUR}.")
        if self.background is not None and self.product != Product.CUTOUT:
            raise MobileSodError("Only a cut-out has a new background. Add --as cutout.")
        if self.blur is not None and self.product != Product.BLUR:
            raise MobileSodError("--blur sets the strength of --as blur. Add that too.")
        if self.at and self.largest:
            raise MobileSodError("--at and --largest each pick a subject. Give only one.")

    @property
    def transparent(self) -> bool:
        return self.product == Product.CUTOUT and self.background is None

    @property
    def clean(self) -> bool:
        return self.refine and not self.raw

    def require_at_within(self, size: tuple[int, int], name: str) -> None:
        if self.at and not (0 <= self.at[0] < size[0] and 0 <= self.at[1] < size[1]):
            raise MobileSodError(
                f"{self.at[0]},{self.at[1]} lies outside {name}, which is {size[0]}x{size[1]}. "
                "Count pixels from its top left corner."
            )


def _point(value: Any) -> tuple[int, int]:
    x, y = value
    return floor(x), floor(y)


def _background(value: Any) -> "Background":
    """A colour becomes three plain integers. A picture is left as it is."""
    if isinstance(value, str):
        return _colour_or_file(value)
    if isinstance(value, tuple | list) or getattr(value, "ndim", None) == 1:
        red, green, blue = map(round, map(float, value))
        if not 0 <= min(red, green, blue) <= max(red, green, blue) <= 255:
            raise ValueError("a colour is three numbers from 0 to 255")
        return red, green, blue
    return value


def _colour_or_file(text: str) -> Colour | Path:
    from PIL import ImageColor

    with suppress(ValueError):
        red, green, blue, *alpha = ImageColor.getrgb(text)
        if max(red, green, blue) <= 255 and alpha in ([], [255]):
            return red, green, blue
    with suppress(OSError):
        if Path(text).is_file():
            return Path(text)
    raise MobileSodError(
        f"'{text}' is neither an opaque colour nor a file. "
        "Try a name, a code like '#00b140', or a picture's path."
    )


DEFAULTS = Settings()
