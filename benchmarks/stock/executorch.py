"""ExecuTorch's default XnnpackPartitioner, and its XNNPACKQuantizer, per channel, for int8."""

from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.exir import to_edge_transform_and_lower
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from converters.graph import Deployed
from converters.quantization.calibration import Examples
from mobile_sod.contract import METADATA_KEY, Precision
from mobile_sod.models.checkpoint import Checkpoint


def convert(checkpoint: Checkpoint, inputs: Examples, as_float: Path, as_int8: Path) -> None:
    program = torch.export.export(Deployed(checkpoint.build()).eval(), inputs[0])
    settings = get_symmetric_quantization_config(is_per_channel=True)
    as_float.write_bytes(_lower(program, checkpoint, Precision.FLOAT))
    observed = prepare_pt2e(program.module(), XNNPACKQuantizer().set_global(settings))
    with torch.no_grad():
        for image, depth in inputs:
            observed(image, depth)
    program = torch.export.export(convert_pt2e(observed), inputs[0])
    as_int8.write_bytes(_lower(program, checkpoint, Precision.INT8))


def _lower(
    program: torch.export.ExportedProgram, checkpoint: Checkpoint, precision: Precision
) -> bytes:
    lowered = to_edge_transform_and_lower(
        program,
        partitioner=[XnnpackPartitioner()],
        constant_methods={METADATA_KEY: checkpoint.contract(precision, "NCHW").to_json()},
    )
    return bytes(lowered.to_executorch().buffer)
