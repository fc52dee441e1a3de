"""What a photo and its mask make together. Photos are RGB and masks L, of one size."""

from contextlib import suppress
from io import BytesIO

from PIL import Image, ImageOps

from mobile_sod.frames.inputs import Frame
from mobile_sod.frames.layers import blurred_background, unmixed
from mobile_sod.frames.photo import Source, load_photo
from mobile_sod.frames.settings import BLUR, Colour, Product, Settings

TINT = (255, 45, 85)


def finish(frame: Frame, mask: Image.Image, settings: Settings) -> Image.Image:
    if (threshold := settings.threshold) is not None:
        mask = mask.point(lambda level: 255 * (level > 255 * threshold))
    photo, profile = frame.photo.pixels, frame.photo.profile
    box = mask.getbbox() if settings.crop else None

    def trimmed(picture: Image.Image) -> Image.Image:
        return picture.crop(box) if box else picture

    if settings.product == Product.MASK:
        return trimmed(mask)
    if settings.product == Product.OVERLAY:
        result = overlay(trimmed(photo), trimmed(mask))
    elif settings.product == Product.BLUR:
        strength = BLUR if settings.blur is None else settings.blur
        result = photo.copy()
        if strength:
            result = blurred_background(photo, mask, frame.depth, strength / 1000)
            result.paste(photo, mask=mask)  # Its fringe already has this background's colour.
        result = trimmed(result)
    elif settings.background is None:
        result = cutout(trimmed(unmixed(photo, mask)), trimmed(mask))
    else:
        subject = trimmed(unmixed(photo, mask))
        result = backdrop(settings.background, subject.size, profile)
        result.paste(subject, mask=trimmed(mask))
    # Pillow would save some of the photo's own `info`, and with it the place where it was taken.
    result.info = {"icc_profile": profile} if profile else {}
    return result


def overlay(photo: Image.Image, mask: Image.Image) -> Image.Image:
    """The object, half covered by a tint."""
    tinted = photo.copy()
    tinted.paste(TINT, mask=mask.point(lambda level: (level + 1) // 2))
    return tinted


def cutout(photo: Image.Image, mask: Image.Image) -> Image.Image:
    """RGBA, in place. What is fully transparent is black, so that the background is really gone."""
    photo.paste(0, mask=mask.point(lambda level: 255 * (level == 0), "1"))
    photo.putalpha(mask)
    return photo


def backdrop(
    background: Colour | Source, size: tuple[int, int], profile: bytes | None
) -> Image.Image:
    """A new picture. One that is given fills `size`, trimmed evenly, and in `profile`'s colours."""
    if isinstance(background, tuple):
        return Image.new("RGB", size, background)
    scenery = load_photo(background)
    fitted = ImageOps.fit(scenery.pixels, size)
    if scenery.profile != profile:
        from PIL import ImageCms

        old, new = (
            BytesIO(each) if each else ImageCms.createProfile("sRGB")
            for each in (scenery.profile, profile)
        )
        with suppress(ImageCms.PyCMSError):
            ImageCms.profileToProfile(fitted, old, new, inPlace=True)
    return fitted


def decoded(background: Colour | Source | None) -> Colour | Image.Image | None:
    """For a background that serves many photos, and so is read once."""
    if background is None or isinstance(background, tuple):
        return background
    scenery = load_photo(background)
    picture = scenery.pixels.copy()
    picture.info = {"icc_profile": scenery.profile}
    return picture
