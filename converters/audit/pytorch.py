"""Read a checkpoint, as the float graph that every format starts from."""

import math
from pathlib import Path
from typing import Any

from torch.fx import Node

from converters.audit.outline import Arithmetic, Operator, Outline, Port
from converters.graph import activations, aten
from converters.quantization.sites import find_sites
from converters.rewrites import deployable
from mobile_sod.contract import Precision
from mobile_sod.errors import MobileSodError
from mobile_sod.models.checkpoint import Checkpoint


def read(path: Path) -> Outline:
    checkpoint = Checkpoint.load(path)
    module = deployable(checkpoint)
    nodes = activations(module)
    try:
        sites = [] if checkpoint.dynamic_int8 else find_sites(module)
        grids = [site.grid(checkpoint.ranges) for site in sites]
        remarks: tuple[str, ...] = ()
    except MobileSodError:
        grids = []
        remarks = ("It lacks int8 ranges. Run `quantize`, or give `convert` --data.",)
    return Outline(
        checkpoint.contract(Precision.FLOAT, "NCHW"),
        inputs=tuple(_port(node.name, node) for node in nodes if node.op == "placeholder"),
        outputs=(_port("mask", nodes[-1]),),
        operators=tuple(_operator(node) for node in nodes if node.op != "placeholder"),
        grids=tuple((grid.scale, grid.zero_point) for grid in grids),
        remarks=remarks,
    )


def _shape(node: Any) -> tuple[int, ...]:
    return tuple(node.meta["val"].shape)


def _port(name: str, node: Node) -> Port:
    return Port(name, "float32", _shape(node))


def _operator(node: Node) -> Operator:
    is_sum = node.target == aten.sum.dim_IntList
    return Operator(
        getattr(node.target, "__name__", "").split(".")[0],
        Arithmetic.FLOAT,
        summed=math.prod(_shape(node.args[0])) // math.prod(_shape(node)) if is_sum else 0,
        is_batch_norm=node.target == aten.batch_norm.default,
    )
