"""The process that writes exported files, one for each request."""

import gc
from pathlib import Path

from mobile_sod.contract import Delegate, Extent, Format, Precision
from mobile_sod.support.workers import serve


def respond(request: list[str]) -> None:
    # Imported now that `serve` is listening, so that the worker notices a kill meanwhile.
    import torch
    import torch.fx.config

    from converters.lowering import Export, lower
    from mobile_sod.models.checkpoint import Checkpoint

    torch.set_num_threads(1)
    torch.fx.config.do_not_emit_stack_traces = True
    checkpoint, path, kind, precision, delegate, *sides = request
    size = Extent(*map(int, sides)) if sides else None
    export = Export(Format(kind), Precision(precision), Delegate(delegate), size)
    lower(Checkpoint.load(Path(checkpoint)), export, Path(path))
    gc.freeze()  # coremltools runs the collector even so.


if __name__ == "__main__":
    # Tracing makes millions of objects that nearly all stay alive, so collecting gains little.
    gc.disable()
    serve(respond)
