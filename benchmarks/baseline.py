"""The yardstick: any model through the stock converters, with none of our rewrites.

Each .tflite and .pte gets a contract, which changes no computation, so that our runners take it.
"""

import hashlib
import json
from dataclasses import replace
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import torch
from torch import Tensor, nn

from converters.inputs import as_tensors, model_inputs
from mobile_sod.contract import EXPORT_VERSION, Format, Precision
from mobile_sod.data.samples import bundled_samples
from mobile_sod.errors import needs_extra
from mobile_sod.models.checkpoint import Checkpoint, load_checkpoint, stored_weights
from mobile_sod.models.registry import ModelConfig, architecture, create_model
from mobile_sod.support.files import atomic, write_json
from mobile_sod.weights import shipped_checkpoints

CALIBRATION_PHOTOS = 4
CONVERTERS = {
    Format.LITERT: ("litert-torch", "ai-edge-quantizer"),
    Format.EXECUTORCH: ("executorch", "torchao"),
    Format.COREML: ("coremltools",),
}


def stock_files(checkpoint: Checkpoint, kind: Format, cache: Path) -> dict[Precision, Path]:
    """Converted only if `cache` has no files for this network from these converters.

    Latency does not depend on the weights, so new weights alone do not make a file stale.
    """
    name = checkpoint.config.name
    paths = {each: cache / f"{name}-{each}-stock{kind.suffix}" for each in Precision}
    record = cache / f"{name}-{kind}.json"
    network = repr((checkpoint.config.size, create_model(checkpoint.config)))
    with needs_extra(kind, "The stock baseline"):
        versions = {each: version(each) for each in CONVERTERS[kind]}
        origin = {"network": hashlib.sha256(network.encode()).hexdigest(), **versions}
        origin["contract"] = str(EXPORT_VERSION)
        is_whole = all(path.exists() for path in (record, *paths.values()))
        if is_whole and json.loads(record.read_bytes()) == origin:
            return paths
        converter = import_module(f"benchmarks.stock.{kind}")

    with atomic(paths[Precision.FLOAT]) as as_float, atomic(paths[Precision.INT8]) as as_int8:
        converter.convert(checkpoint, calibration_inputs(checkpoint.config), as_float, as_int8)
    write_json(record, origin)
    return paths


def calibration_inputs(config: ModelConfig) -> list[tuple[Tensor, Tensor]]:
    """Real photos, each with depth, so that no part of the network sees only zeros."""
    with_depth = replace(config, depth_optional=False)
    samples = bundled_samples()[:CALIBRATION_PHOTOS]
    return [as_tensors(*model_inputs(sample, with_depth)) for sample in samples]


def checkpoint_to_time(name: str) -> Checkpoint:
    return load_checkpoint(name) if name in shipped_checkpoints() else untrained(name)


@torch.no_grad()
def untrained(name: str, size: int | None = None) -> Checkpoint:
    """Random weights that give activations of a trained network's magnitude.

    A new network has branches that start at zero. XNNPACK refuses an int8 ADD whose scales are far
    apart, so those would make the baseline slower than it really is.
    """
    config = ModelConfig(name, size or architecture(name).size)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = create_model(config)
        for layer in model.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.weight.uniform_(0.3, 0.7)
                layer.momentum = 1
            elif isinstance(layer, nn.Conv2d) and not layer.weight.any():
                layer.reset_parameters()
    model.train()(*map(torch.cat, zip(*calibration_inputs(config), strict=True)))
    return Checkpoint(config, stored_weights(model))
