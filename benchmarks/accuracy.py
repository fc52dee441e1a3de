"""The shipped models' sizes and scores, and what int8 costs them."""

from collections.abc import Iterator
from pathlib import Path

from torch.utils.flop_counter import FlopCounterMode

from benchmarks.figures import Table
from benchmarks.materials import TITLES, Materials
from converters.graph import example_inputs
from converters.lowering import Export, lower_all
from converters.parity.check import check_files
from converters.quantization.calibration import calibrated
from mobile_sod import evaluate
from mobile_sod.contract import Format, Precision
from mobile_sod.data.datasets import find_samples
from mobile_sod.evaluation.scores import HEADINGS
from mobile_sod.models.checkpoint import load_checkpoint
from mobile_sod.weights import DEFAULT_MODEL, locate

VALIDATION = (("ecssd-val", False), ("nlpr-val", True), ("nlpr-val", False))
"""Each data set's name, and whether its depth is used."""
UNSEEN = (("rgbd-sample", True), ("rgbd-sample", False))


def title(name: str, use_depth: bool) -> str:
    return name if use_depth else f"{name}, no depth"


def _networks() -> Table:
    rows = []
    for name, heading in TITLES.items():
        checkpoint = load_checkpoint(name)
        model, size = checkpoint.build(), checkpoint.config.size
        with FlopCounterMode(display=False) as counter:
            model(*example_inputs(size))
        parameters = sum(each.numel() for each in model.parameters())
        counts = f"{parameters / 1e6:.2f} M", f"{counter.get_total_flops() / 2e9:.2f} G"
        rows.append([heading, f"{size} px", f"{checkpoint.mask.width} px", *counts])
    return Table("networks", ["", "Input", "Mask", "Parameters", "Multiply-adds"], rows)


def _card(materials: Materials, model: str) -> Table:
    rows = []
    for name, use_depth in (*VALIDATION, *UNSEEN):
        scores = materials.scores(materials.int8_file(model), name, use_depth=use_depth)
        rows.append([title(name, use_depth), *(f"{getattr(scores, key):.4f}" for key in HEADINGS)])
    return Table(model, ["Data", *HEADINGS.values()], rows)


def _files(materials: Materials) -> Table:
    rows = [
        [
            f"`{entry['file']}`" + ", emulated" * entry["emulated"],
            f"{entry['size_bytes'] / 1e6:.2f} MB",
            f"{entry['mean_iou']:.4f}",
            f"{entry['score_changes']['s_measure']:+z.4f}",
        ]
        for model in TITLES
        for entry in materials.report(model)
        if model == DEFAULT_MODEL or entry["file"].endswith("int8.tflite")
    ]
    return Table("files", ["File", "Size", "Mean mask IoU", "Change in S-measure"], rows)


def _calibrated_only(materials: Materials) -> Path:
    folder, target = materials.new_folder(), Export(Format.LITERT, Precision.INT8)
    training = [materials.data / name for name in ("duts-train", "nlpr-train")]
    source, file = folder / "calibrated.safetensors", folder / target.file_name(DEFAULT_MODEL)
    calibrated(load_checkpoint(DEFAULT_MODEL), training).save(source)
    list(lower_all(source, {target: file}))
    return file


def _quantization(materials: Materials) -> Table:
    files = {
        "Calibrated only": _calibrated_only(materials),
        "Fine-tuned, as shipped": materials.int8_file(DEFAULT_MODEL),
    }
    verdicts = check_files(list(files.values()), find_samples(materials.data / "nlpr-val"))
    ious = {each.file: f"{each.agreement.mean_iou:.4f}" for each in verdicts if each.agreement}
    rows = []
    for way, file in {"The float checkpoint": locate(DEFAULT_MODEL), **files}.items():
        scores = (materials.scores(file, name, use_depth=depth) for name, depth in VALIDATION[:2])
        rows.append([way, ious.get(file, ""), *(f"{each.s_measure:.4f}" for each in scores)])
    headings = (f"S-measure, {title(*each)}" for each in VALIDATION[:2])
    return Table("quantization", ["", "Mean mask IoU on nlpr-val", *headings], rows)


def _published_maps(materials: Materials) -> Table:
    root = materials.data / "scores"
    scores = evaluate(data=root, predictions=root / "DSS")[0].scores
    row = [f"{each:.4f}" for each in (scores.max_f_pooled, scores.s_measure, scores.mae)]
    return Table("dss", ["Pooled max F", "S-measure", "MAE"], [row])


def tables(materials: Materials) -> Iterator[Table]:
    yield _networks()
    yield from (_card(materials, model) for model in TITLES)
    yield _files(materials)
    yield _quantization(materials)
    yield _published_maps(materials)
