"""Exact rewrites: the same function from fewer or cheaper operators.

A rewrite adds nodes that compute the new weights from the old ones, and changes no parameter.
Quantization-aware training therefore sees the folded weights while it trains the model's own.

Checkpoints hold the ranges of the rewritten graph. A change here that renames or rescales an
activation needs a new checkpoint version, and a migration of those ranges.
"""

from torch.fx import GraphModule

from converters.graph import capture, freeze, tidy
from converters.rewrites.arithmetic import factor_products, maximum_as_relu
from converters.rewrites.concatenation import free_concatenated_grids
from converters.rewrites.equalise import equalise_channels
from converters.rewrites.folding import (
    fold_batch_norm,
    fold_hard_sigmoid,
    fold_input_scale,
    fold_linear_pairs,
    fold_repeated_channels,
)
from converters.rewrites.plain_forms import use_plain_forms
from mobile_sod.contract import Precision
from mobile_sod.models.checkpoint import Checkpoint

REWRITES = (
    # First, so that what later rewrites uncover does not change the gains and so the ranges.
    equalise_channels,
    use_plain_forms,
    fold_batch_norm,
    fold_hard_sigmoid,
    fold_repeated_channels,
    fold_input_scale,
    fold_linear_pairs,
    maximum_as_relu,
    factor_products,
    free_concatenated_grids,
)


def rewrite(module: GraphModule) -> GraphModule:
    for apply in REWRITES:
        apply(module)
        tidy(module)
    return module


def deployable(checkpoint: Checkpoint, precision: Precision = Precision.FLOAT) -> GraphModule:
    """The float graph that calibration measures and every format starts from."""
    return freeze(rewrite(capture(checkpoint.build(precision), checkpoint.image)))
