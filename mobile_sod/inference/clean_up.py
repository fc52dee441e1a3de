"""From a probability to a cut-out's alpha: solid inside, clear outside, soft only at the outline.

Reaches are shares of the mask's side, so that they mean the same for every model.
"""

import numpy as np
from numpy.typing import NDArray

from mobile_sod.frames.colour_fit import Planes
from mobile_sod.inference.regions import Pieces, Region, box_of, spread

STRAY = 0.02
"""Of the largest piece's area. A smaller piece is no subject."""
SURE = 0.75
"""A subject has at least this probability somewhere."""
SOFT_INSIDE, SOFT_OUTSIDE = 0.007, 0.04
"""How far from the outline the model's doubt may be hair, fur or motion."""
STRAY_LEVELS = (127, 25, 0)
"""Alpha is rid of strays at half cover, at a tenth, and wherever it can be seen at all."""


def bodies(mask: Planes) -> Region:
    """Where the model's `mask` has its subjects."""
    pieces = Pieces(mask > 0.5)
    areas = pieces.areas * (pieces.peaks(mask) >= SURE)
    return pieces.paint((areas > 0) & (areas >= STRAY * areas.max(initial=0)))


def settled(mask: Planes, body: Region) -> Planes:
    """1 well inside `body` and 0 well outside. Near its outline, `mask` stays as it is."""
    inside, outside = (
        max(1, round(each * max(mask.shape))) for each in (SOFT_INSIDE, SOFT_OUTSIDE)
    )
    near = spread(body, outside) & ~spread((mask > 0.5) & ~body, inside) | body
    return np.maximum(mask * near, ~spread(~body, inside))


def drop_strays(alpha: NDArray[np.uint8]) -> None:
    """In place. Fitting the outline to the photo's colours leaves specks beside it."""
    if box := box_of(alpha):
        visible = alpha[box[1] : box[3], box[0] : box[2]]
        for level in STRAY_LEVELS:
            pieces = Pieces(visible > level)
            visible[pieces.pixels(pieces.areas < STRAY * pieces.areas.max(initial=0))] = level
