"""The page of doubtful pictures. It holds its own thumbnails, and has no script."""

import os
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from io import BytesIO
from pathlib import Path
from urllib.parse import quote

from PIL import Image

from mobile_sod.errors import MobileSodError
from mobile_sod.frames.photo import load_photo, open_picture
from mobile_sod.labelling.results import Picture
from mobile_sod.support.files import atomic
from mobile_sod.support.parallel import map_in_order
from mobile_sod.support.progress import Progress
from mobile_sod.support.text import printable

PAGE = "doubtful.html"
THUMBNAIL = 280, 280
BACKDROP = "#00b140"
HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{name}: doubtful pictures</title>
<style>
  body {{ font: 15px/1.5 system-ui, sans-serif; margin: 2rem; }}
  main {{ display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 560px), 1fr)); }}
  figure {{ margin: 0 1rem 1.5rem 0; overflow-wrap: anywhere; }}
  img {{ display: block; max-width: 100%; }}
</style>
<h1>{name}: {count:,} set aside, the most doubtful first</h1>
<p>Their masks are model-labelled. <code>train</code> and <code>evaluate</code> leave them out.
<ul>
<li>To accept one as it is, repeat the command with <code>--accept NAME</code>.
<li>To correct one, paint its mask white on the object, save it in place, and repeat the command.
</ul>
<main>
"""


def write_page(root: Path, doubtful: Sequence[Picture], progress: Progress) -> None:
    with (
        atomic(root / PAGE) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace") as page,
    ):
        page.write(HEAD.format(name=_text(root.resolve().name), count=len(doubtful)))
        shown = zip(doubtful, map_in_order(_thumbnail, doubtful), strict=True)
        for done, (picture, thumbnail) in enumerate(shown, 1):
            image = _text(str(thumbnail)) if isinstance(thumbnail, MobileSodError) else thumbnail
            link = quote(os.fsencode(picture.mask.relative_to(root).as_posix()))
            why = "nothing found" if picture.doubt == 1 else f"doubt {picture.doubt:.2f}"
            page.write(
                f"<figure>{image}<figcaption><b>{_text(picture.name)}</b>: {why}. "
                f'<a href="{link}">Mask</a></figcaption></figure>\n'
            )
            progress("Drawing the page", done, len(doubtful))
        page.write("</main>\n</html>\n")


def _text(text: str) -> str:
    return escape(printable(text))


def _thumbnail(picture: Picture) -> str:
    """The photo, beside what its mask keeps of it."""
    photo = load_photo(picture.photo).pixels
    photo.thumbnail(THUMBNAIL)
    mask = open_picture(picture.mask).resize(photo.size, Image.Resampling.BOX)
    pair = Image.new("RGB", (2 * photo.width, photo.height), BACKDROP)
    pair.paste(photo)
    pair.paste(photo, (photo.width, 0), mask)
    pair.save(file := BytesIO(), "JPEG", quality=80)
    source = f"data:image/jpeg;base64,{b64encode(file.getvalue()).decode()}"
    return f'<img loading="lazy" alt="The photo and its cut-out" src="{source}">'
