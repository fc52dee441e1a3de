"""Where a graph rounds to int8. Calibration, fine-tuning and every format follow this one plan."""

from dataclasses import dataclass

from torch.fx import GraphModule, Node

from converters.graph import NAME, activations, aten, calls
from converters.quantization.grid import PIXELS, PROBABILITY, Grid
from mobile_sod.errors import MobileSodError
from mobile_sod.models.checkpoint import Ranges

KNOWN_GRID = "mobile_sod_grid"
FINEST_ADDEND = 2**-9
WEIGHTED = (aten.conv2d.default, aten.linear.default)
FUSES_A_CLAMP = (*WEIGHTED, aten.add.Tensor, aten.sub.Tensor)
CLAMPS = (aten.relu.default, aten.hardtanh.default)
# Runtimes move or interpolate the integers themselves here, so input and output share one grid.
KEEPS_GRID = (
    aten.upsample_bilinear2d.vec,
    aten.upsample_nearest2d.vec,
    aten.cat.default,
    aten.max_pool2d.default,
    aten.avg_pool2d.default,
    aten.constant_pad_nd.default,
    aten.view.default,
    aten.reshape.default,
    aten.flatten.using_ints,
    aten.permute.default,
    aten.slice.Tensor,
    aten.unsqueeze.default,
)


def own_grid(node: Node) -> Grid | None:
    """The grid that a value has whatever the pictures are."""
    if node.op == "placeholder":
        return PIXELS
    return PROBABILITY if node.target == aten.sigmoid.default else node.meta.get(KNOWN_GRID)


@dataclass(frozen=True)
class Site:
    """Activations that share a grid."""

    nodes: tuple[Node, ...]

    @property
    def name(self) -> str:
        return str(self.nodes[0].meta[NAME])

    @property
    def fixed(self) -> Grid | None:
        return next(filter(None, map(own_grid, self.nodes)), None)

    def grid(self, ranges: Ranges) -> Grid:
        if self.fixed:
            return self.fixed
        if self.name not in ranges:
            raise MobileSodError(
                f"The checkpoint has no int8 range for {self.name}. "
                "Run `mobile-sod quantize` on it again."
            )
        return Grid.covering(*ranges[self.name])


def is_fused(node: Node) -> bool:
    return node.target in FUSES_A_CLAMP and [user.target in CLAMPS for user in node.users] == [True]


def find_sites(module: GraphModule) -> list[Site]:
    """In the order that the graph first computes them."""
    nodes = [node for node in activations(module) if not is_fused(node)]
    group = {node: {node} for node in nodes}
    for node in nodes:
        if node.target in KEEPS_GRID:
            merged = group[node].union(*(group.get(source, ()) for source in node.all_input_nodes))
            group |= dict.fromkeys(merged, merged)
    return [
        Site(members) for members in dict.fromkeys(tuple(sorted(group[node])) for node in nodes)
    ]


def runnable_ranges(module: GraphModule, ranges: Ranges) -> dict[str, tuple[float, float]]:
    """Widen the ranges that XNNPACK would refuse, and so leave to a slow fallback.

    It adds only inputs whose scale is within a fixed ratio of the sum's. An input finer than that
    is rounded away in the sum, so nothing is lost.
    """
    sites = {node: site for site in find_sites(module) for node in site.nodes}
    grids = {site: site.grid(ranges) for site in sites.values()}
    for node in reversed(list(calls(module, aten.add.Tensor))):
        total = grids[sites[node if node in sites else next(iter(node.users))]]
        for site in (sites[source] for source in node.all_input_nodes if source in sites):
            scale = max(grids[site].scale, total.scale * FINEST_ADDEND)
            grids[site] = Grid(scale, grids[site].zero_point)
    return {site.name: grid.range for site, grid in grids.items() if not site.fixed}
