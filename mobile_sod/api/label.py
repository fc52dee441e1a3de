from pathlib import Path
from typing import TYPE_CHECKING

import mobile_sod
from mobile_sod.api.arguments import PathName, Paths, choices, several
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.settings import DepthFormat
from mobile_sod.support.logs import quietly
from mobile_sod.support.progress import Progress
from mobile_sod.weights import LABELLING_MODEL

if TYPE_CHECKING:
    from mobile_sod.inference.predictor import Predictor
    from mobile_sod.labelling.results import Labelling


def label(
    folder: PathName,
    out: PathName,
    *,
    model: "PathName | Predictor | None" = None,
    depth: PathName | None = None,
    depth_format: DepthFormat | str = DepthFormat.AUTO,
    max_doubt: float | None = None,
    accept: Paths = (),
    force: bool = False,
    progress: Progress | None = None,
    verbose: bool = False,
) -> "Labelling":
    """Draw a mask for each photo under `folder`, and make `out` a data set of them.

    `model` is int8 StudioSal by default, and may be a predictor from `load`. `depth` is a folder of
    maps. Pictures with more doubt than `max_doubt` are set aside, until they are named in `accept`
    or their masks are edited. The same call resumes, and labels photos that were added. `force`
    redraws another model's masks, but never one that the user has reviewed. See docs/label.md.

    A photo that cannot be read is listed in `failed`, and the rest go on. Any other problem raises
    MobileSodError.
    """
    if max_doubt is not None and not 0 <= max_doubt <= 1:
        raise MobileSodError(f"--max-doubt is {max_doubt}. It must be from 0 to 1.")
    [form] = choices(DepthFormat, depth_format)
    with quietly(progress, verbose=verbose) as progress:
        from mobile_sod.inference.predictor import Predictor
        from mobile_sod.labelling.job import Job, Request

        if not isinstance(model, Predictor):
            model = mobile_sod.load(model or LABELLING_MODEL)
        maps, names = Path(depth) if depth else None, list(map(str, several(accept)))
        request = Request(Path(folder), Path(out), maps, form, max_doubt, names, force)
        return Job(model.runner, request, progress).run()
