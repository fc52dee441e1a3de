"""Every network that the verbs accept, by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points

from torch import nn

from mobile_sod.errors import MobileSodError
from mobile_sod.models.ablations import LTDNET_OPTIONS, MOBILESAL_OPTIONS
from mobile_sod.models.ltdnet import LTDNet
from mobile_sod.models.mobilesal import MobileSal
from mobile_sod.models.options import Options, resolve
from mobile_sod.models.pocketsal import POCKETSAL_OPTIONS, PocketSal
from mobile_sod.models.studiosal import SIZE, StudioSal

ENTRY_POINT_GROUP = "mobile_sod.models"


@dataclass(frozen=True)
class Architecture:
    build: Callable[..., nn.Module]
    """Takes `pretrained` and the model's options as keywords. The module maps raw `image` and
    `depth` to a `Prediction`, and keeps its pretrained layers under `backbone`."""
    size: int
    recipe: str = "quick"
    options: Options = field(default_factory=dict)
    dynamic_int8: bool = False
    """Its int8 files hold int8 weights and quantize activations at run time, as suits a
    transformer. They need no ranges, and so no `quantize`."""


ARCHITECTURES = {
    "pocketsal": Architecture(PocketSal, size=256, recipe="pocketsal", options=POCKETSAL_OPTIONS),
    "studiosal": Architecture(StudioSal, size=SIZE, recipe="studiosal", dynamic_int8=True),
    "mobilesal": Architecture(MobileSal, size=320, recipe="mobilesal", options=MOBILESAL_OPTIONS),
    "ltdnet": Architecture(LTDNet, size=352, recipe="ltdnet", options=LTDNET_OPTIONS),
}


@dataclass(frozen=True)
class ModelConfig:
    name: str
    size: int
    depth_optional: bool = True
    """Trained for depth of either polarity and for photos without depth."""
    options: Mapping[str, str] = field(default_factory=dict)


def architecture(name: str) -> Architecture:
    """Ours, or one that an installed package offers under the entry point group."""
    if name in ARCHITECTURES:
        return ARCHITECTURES[name]
    offered = entry_points(group=ENTRY_POINT_GROUP)
    if name not in offered.names:
        raise MobileSodError(
            f"There is no model '{name}'. Choose from "
            f"{', '.join([*ARCHITECTURES, *sorted(offered.names)])}, or install its package."
        )
    found = offered[name].load()
    if not isinstance(found, Architecture):
        raise MobileSodError(f"{offered[name].value} must be an Architecture to register '{name}'.")
    return found


def create_model(config: ModelConfig, *, pretrained: bool = False) -> nn.Module:
    """`pretrained` downloads the backbone's ImageNet weights; the rest starts at random."""
    chosen = architecture(config.name)
    parts = resolve(config.options, chosen.options, config.name)
    return chosen.build(pretrained=pretrained, **parts)
