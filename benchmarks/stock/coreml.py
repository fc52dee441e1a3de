"""coremltools' defaults. Its int8 here is of weights alone, which is its quickest route."""

from pathlib import Path

import coremltools as ct
import torch
from coremltools.optimize import coreml as optimize

from converters.formats.coreml import OLDEST_SYSTEM
from converters.graph import Deployed
from converters.quantization.calibration import Examples
from mobile_sod.models.checkpoint import Checkpoint


def convert(checkpoint: Checkpoint, inputs: Examples, as_float: Path, as_int8: Path) -> None:
    program = torch.export.export(Deployed(checkpoint.build()).eval(), inputs[0])
    package = ct.convert(
        program.run_decompositions({}),
        minimum_deployment_target=OLDEST_SYSTEM,
        skip_model_load=True,
    )
    package.save(str(as_float))
    settings = optimize.OptimizationConfig(optimize.OpLinearQuantizerConfig())
    optimize.linear_quantize_weights(package, settings).save(str(as_int8))
