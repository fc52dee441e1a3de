"""DINOv2-small (Oquab et al., TMLR 2024) on raw pixels, with one token for each 16 x 16 patch."""

from typing import Any

import timm
import torch
from timm.layers import resample_abs_pos_embed
from torch import Tensor, nn
from torch.nn import functional

from mobile_sod.models.blocks import IMAGENET_DEVIATION, IMAGENET_MEAN, PIXEL_SCALE

BACKBONE = "vit_small_patch14_dinov2.lvd142m"
WIDTH = 384
PATCH = 16
HINT_BLOCK = 6
TAPPED_BLOCKS = (5, 8, 11)


class Embedding(nn.Module):
    """From `pixels * PIXEL_SCALE` to (batch, 1 + patches, WIDTH): the class token, then patches."""

    def __init__(self, source: Any, side: int) -> None:
        super().__init__()
        self.side = side
        self.patches = _wider_patches(source.patch_embed.proj)
        table = resample_abs_pos_embed(source.pos_embed.data, [side, side])
        self.summary = nn.Parameter(source.cls_token.data + table[:, :1])
        self.positions = nn.Parameter(table[:, 1:].clone())

    def forward(self, pixels: Tensor) -> Tensor:
        patches = self.patches(pixels)
        positions = resample_abs_pos_embed(
            self.positions, list(patches.shape[2:]), [self.side, self.side], num_prefix_tokens=0
        )
        tokens = patches.flatten(2).transpose(1, 2) + positions
        return torch.cat([self.summary.expand(len(tokens), -1, -1), tokens], 1)


def _wider_patches(narrow: nn.Conv2d) -> nn.Conv2d:
    """One layer that normalises a raw 16 px patch, shrinks it to DINOv2's 14 and embeds it."""
    assert narrow.bias is not None
    shrink = functional.interpolate(torch.eye(PATCH)[None], narrow.kernel_size[0], mode="linear")[0]
    mean, deviation = torch.tensor([IMAGENET_MEAN, IMAGENET_DEVIATION]).view(2, 3, 1, 1)
    weight = shrink @ narrow.weight.data @ shrink.T / deviation
    wide = nn.Conv2d(3, WIDTH, PATCH, PATCH)
    wide.weight = nn.Parameter(weight / (255 * PIXEL_SCALE))
    wide.bias = nn.Parameter(narrow.bias.data - (weight * mean).sum((1, 2, 3)))
    return wide


class Transformer(nn.Module):
    def __init__(self, size: int, *, pretrained: bool = False) -> None:
        """The position table is kept for `size`, and resampled for any other."""
        super().__init__()
        source: Any = timm.create_model(BACKBONE, pretrained=pretrained, weight_init="skip")
        self.embedding = Embedding(source, size // PATCH)
        self.blocks = nn.ModuleList(source.blocks)
        for block in source.blocks:
            # Plain products train a third faster on a CPU, and every converter takes them.
            block.attn.fused_attn = False

    def forward(self, pixels: Tensor, hint: Tensor) -> list[Tensor]:
        """The patch tokens of each tapped block, (batch, patches, WIDTH).

        `hint`, (batch, WIDTH, rows, columns), is added half way, so the first half can stay frozen.
        """
        tokens, tapped = self.embedding(pixels), []
        for index, block in enumerate(self.blocks):
            if index == HINT_BLOCK:
                tokens = tokens + functional.pad(hint.flatten(2).transpose(1, 2), (0, 0, 1, 0))
            tokens = block(tokens)
            if index in TAPPED_BLOCKS:
                tapped.append(tokens[:, 1:])
        return tapped
