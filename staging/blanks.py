"""Pictures with no subject: walls, skies and lawns from photos' backgrounds, and pages of text."""

import string
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from staging.pictures import Picture, Source

FONTS = sorted((Path(matplotlib.get_data_path()) / "fonts" / "ttf").glob("DejaVuS*.ttf"))
CELLS = 6
MOST_PHOTOS = 20_000
MOST_COLOUR_DEPARTURE = 0.075
MOST_TEXTURE_DEPARTURE = 0.6


def surface(random: Generator, photos: Source) -> Picture:
    """A piece of some photo's background that is alike all over."""
    wants_texture = random.random() < 0.7
    for _ in range(MOST_PHOTOS):
        picture = photos.any(random)
        rows, columns = picture.mask.shape
        for _ in range(12):
            height, width = min(rows, columns) * random.uniform(0.4, 0.75, 2)
            left, top = random.uniform(0, (columns - width, rows - height))
            piece = picture.cropped(left, top, width, height)
            if not piece.mask.any() and _is_even(piece, textured=wants_texture):
                return piece
    raise SystemExit("These photos have too few even backgrounds to stage a blank picture from.")


def _is_even(piece: Picture, *, textured: bool) -> bool:
    fine = np.abs(piece.photo - cv2.GaussianBlur(piece.photo, (0, 0), 3)).mean(2, keepdims=True)
    cells = cv2.resize(np.dstack([piece.photo, fine]), (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    # Against each row's own median, since skies and lawns change from top to bottom.
    colour = np.abs(cells - np.median(cells, 1, keepdims=True))[..., :3].max()
    texture = np.median(cells[..., 3])
    return bool(
        colour < MOST_COLOUR_DEPARTURE
        and np.abs(cells[..., 3] - texture).max() < MOST_TEXTURE_DEPARTURE * texture + 0.003
        and (texture > 0.015) == textured
    )


def page(random: Generator) -> Picture:
    width, height = map(int, random.integers(300, 640, 2))
    paper, ink = random.uniform(170, 255) + random.normal(0, 6, 3), random.uniform(0, 90, 3)
    if random.random() < 0.15:
        paper, ink = ink, paper
    colours = [tuple(each.clip(0, 255).astype(int).tolist()) for each in (paper, ink)]
    sheet = Image.new("RGB", (width, height), colours[0])
    pen, margin = ImageDraw.Draw(sheet), int(random.uniform(0, 0.12) * width)
    fonts = [font for font in FONTS if "Display" not in font.name]
    font, size = fonts[random.integers(len(fonts))], int(random.integers(8, 30))
    top = margin
    while top < height - margin - size:
        line_size = size * 2 if random.random() < 0.06 else size
        letters = (width - 2 * margin) / (0.56 * line_size) * min(1, random.uniform(0.3, 4))
        line = "".join(random.choice(list(string.ascii_lowercase + "eat     "), int(letters)))
        pen.text((margin, top), line.capitalize(), colours[1], ImageFont.truetype(font, line_size))
        top += round(line_size * random.choice((1.3, 2.5), p=(0.9, 0.1)))
    sheet = sheet.rotate(random.normal(0, 4), Image.Resampling.BICUBIC, fillcolor=colours[0])
    shading = cv2.resize(random.uniform(0.7, 1, (2, 2)), (width, height))[..., None]
    photo = np.asarray(np.asarray(sheet) * shading / 255, np.float32)
    return Picture(photo, np.zeros((height, width), np.float32))
