from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import mobile_sod
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.settings import DepthFormat, Product, Settings
from mobile_sod.support.logs import quietly
from mobile_sod.support.progress import Progress, silent

if TYPE_CHECKING:
    from mobile_sod.frames.photo import Source
    from mobile_sod.frames.settings import Background
    from mobile_sod.inference.predictions import Predictions
    from mobile_sod.inference.predictor import Predictor


def predict(
    source: "Source | Sequence[str | PathLike[str]]",
    out: str | PathLike[str] | None = None,
    *,
    model: "str | PathLike[str] | Predictor | None" = None,
    product: Product | str = Product.MASK,
    depth: "Source | None" = None,
    use_depth: bool = True,
    depth_format: DepthFormat | str = DepthFormat.AUTO,
    at: tuple[int, int] | None = None,
    largest: bool = False,
    crop: bool = False,
    background: "Background | None" = None,
    blur: float | None = None,
    threshold: float | None = None,
    raw: bool = False,
    refine: bool = True,
    json: str | PathLike[str] | None = None,
    force: bool = False,
    progress: Progress | None = None,
    verbose: bool = False,
) -> "Predictions":
    """Find the subjects of photos and videos, and make a mask, cut-out, overlay or blur of each.

    `source` is a file or a folder, a list of them, or one photo as bytes, a PIL image or an
    array. `out` is a file's name, or a folder. With neither it nor `json`, nothing is written and
    each result holds its picture. `model` may be a predictor from `load`, to use it again.
    `product` is the command's --as, and the other keywords are its options: see docs/predict.md.

    Among several files, one that cannot be read is listed in `failed` and the rest go on. Any
    other problem raises MobileSodError.
    """
    settings = Settings(
        product=product,  # type: ignore[arg-type]
        background=background,
        threshold=threshold,
        refine=refine,
        use_depth=use_depth,
        depth_format=depth_format,  # type: ignore[arg-type]
        raw=raw,
        at=at,
        largest=largest,
        crop=crop,
        blur=blur,
    )
    if depth is not None and not use_depth:
        raise MobileSodError("--depth and --no-depth contradict each other. Give only one.")

    from mobile_sod.inference.jobs import Request, predict_all
    from mobile_sod.inference.predictor import Predictor

    if not isinstance(model, Predictor):
        with quietly(verbose=verbose):  # The runtimes announce themselves.
            model = mobile_sod.load(model)
    target, report = (None if each is None else Path(each) for each in (out, json))
    request = Request(model, settings, depth, target, report, force, progress or silent)
    several = isinstance(source, Sequence) and not isinstance(
        source, str | bytes | bytearray | memoryview
    )
    return predict_all(source if several else [source], request)  # type: ignore[arg-type, list-item]
