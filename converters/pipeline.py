"""The steps of `mobile-sod convert`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from converters.audit import audit
from converters.lowering import Export, lower_all
from converters.parity.check import check_files
from converters.quantization.calibration import calibrated
from converters.report.summary import Conversion, Converted, Timing
from mobile_sod.contract import Precision
from mobile_sod.data.samples import bundled_samples, photos_from
from mobile_sod.errors import MobileSodError
from mobile_sod.models.checkpoint import load_checkpoint
from mobile_sod.support.files import atomic, scratch_folder
from mobile_sod.support.progress import Progress, silent
from mobile_sod.weights import CHECKPOINT_SUFFIX, ModelName

CHECKED_PICTURES = 100


def convert(
    model: ModelName,
    exports: Sequence[Export],
    folder: Path,
    time_files: Callable[[Sequence[Path]], Sequence[Timing]],
    host: str,
    data: Path | None = None,
    progress: Progress = silent,
) -> Conversion:
    """The files reach `folder` together, once all are written and checked.

    `data` is what they are checked on, and what a checkpoint without ranges is calibrated on.
    """
    checkpoint = load_checkpoint(model)
    samples = photos_from([data], CHECKED_PICTURES) if data else bundled_samples()
    with scratch_folder(folder) as scratch:
        if not checkpoint.ranges and any(each.precision is Precision.INT8 for each in exports):
            if not data:
                raise MobileSodError(
                    f"{model} has no int8 ranges. Pass --data with photos to calibrate on, "
                    "run `mobile-sod quantize` first, or ask for --precision float."
                )
            checkpoint = calibrated(checkpoint, [data], progress)
        source = scratch / f"{checkpoint.config.name}{CHECKPOINT_SUFFIX}"
        checkpoint.save(source)
        drafts = {each: scratch / each.file_name(checkpoint.config.name) for each in exports}
        audits = {each: audit(drafts[each]) for each in lower_all(source, drafts, progress)}
        verdicts = check_files(list(drafts.values()), samples, source, progress)
        runnable = [each.file for each in verdicts if each.agreement and not each.emulated]
        times = dict(zip(runnable, time_files(runnable), strict=True)) if runnable else {}
        files = []
        for (export, draft), verdict in zip(drafts.items(), verdicts, strict=True):
            final = folder / draft.name
            reason = verdict.unverified and verdict.unverified.replace(str(draft), str(final))
            moved = replace(verdict, file=final, unverified=reason)
            files.append(Converted(export, moved, audits[export], times.get(draft)))
        for draft in drafts.values():
            with atomic(folder / draft.name) as place:
                draft.rename(place)
    return Conversion(checkpoint.config.name, checkpoint.fingerprint, host, files)
