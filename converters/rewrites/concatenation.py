"""Give a concatenation one int8 grid that holds all of its parts."""

from torch.fx import GraphModule, Node

from converters.graph import aten, calls, varying
from converters.quantization.sites import KEEPS_GRID, own_grid
from converters.rewrites.patterns import new_activation


def free_concatenated_grids(module: GraphModule) -> None:
    """Pixels and sigmoids have fixed grids, which would clip the features beside them.

    A product with one moves such a part onto the grid that calibration finds for the whole.
    """
    moving = varying(module)
    for node in calls(module, aten.cat.default):
        grids = {part: own_grid(_origin(part)) for part in node.all_input_nodes if part in moving}
        if len(set(grids.values())) > 1:
            for index, part in enumerate(part for part, grid in grids.items() if grid):
                freed = new_activation(node, f"part{index}", aten.mul.Tensor, part, 1.0)
                node.replace_input_with(part, freed)


def _origin(node: Node) -> Node:
    """Earlier concatenations are in order by now, so any of their parts speaks for all."""
    return _origin(node.all_input_nodes[0]) if node.target in KEEPS_GRID else node
