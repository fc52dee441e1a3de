"""DINOv2-small (Oquab et al., TMLR 2024) on raw pixels, with one token for each 16 x 16 patch."""

from typing import Any

import timm
import torch
from timm.layers.pos_embed import resample_abs_pos_embed
from torch import Tensor, nn
from torch.nn import functional

from mobile_sod.models.blocks import IMAGENET_DEVIATION, IMAGENET_MEAN, PIXEL_SCALE

BACKBONE = "vit_small_patch14_dinov2.lvd142m"
WIDTH = 384
PATCH = 16
HINT_BLOCK = 6
TAPPED_BLOCKS = (5, 8, 11)


def as_tokens(features: Tensor) -> Tensor:
    """From (batch, width, rows, columns) to (batch, patches, width)."""
    return features.permute(0, 2, 3, 1).flatten(1, 2)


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
        positions: Tensor = self.positions
        if (grid := list(patches.shape[2:])) != [self.side, self.side]:
            positions = resample_abs_pos_embed(positions, grid, num_prefix_tokens=0)
        tokens = as_tokens(patches) + positions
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


class Block(nn.Module):
    """timm's block and weights, restated for phones.

    No tensor has more than the four axes that their GPUs take. Constant gains multiply weights,
    not tokens, so an exported file spends no operator on them.
    """

    def __init__(self, source: Any) -> None:
        super().__init__()
        self.norm1, self.attn, self.ls1 = source.norm1, source.attn, source.ls1
        self.norm2, self.mlp, self.ls2 = source.norm2, source.mlp, source.ls2

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + _scaled(self._attend(self.norm1(tokens)), self.attn.proj, self.ls1.gamma)
        hidden = functional.gelu(self.mlp.fc1(self.norm2(tokens)))
        return tokens + _scaled(hidden, self.mlp.fc2, self.ls2.gamma)

    def _attend(self, tokens: Tensor) -> Tensor:
        weights, biases = self.attn.qkv.weight.chunk(3), self.attn.qkv.bias.chunk(3)
        query, key, value = (
            functional.linear(tokens, weight * gain, bias * gain)
            .unflatten(2, (self.attn.num_heads, -1))
            .transpose(1, 2)
            .flatten(0, 1)
            for weight, bias, gain in zip(weights, biases, (self.attn.scale, 1, 1), strict=True)
        )
        # Plain products train a third faster on a CPU than torch's fused attention does.
        mixed = query.bmm(key.transpose(1, 2)).softmax(-1).bmm(value)
        return mixed.unflatten(0, (len(tokens), -1)).transpose(1, 2).flatten(2)


def _scaled(tokens: Tensor, layer: nn.Linear, gains: Tensor) -> Tensor:
    return functional.linear(tokens, layer.weight * gains[:, None], layer.bias * gains)


class Transformer(nn.Module):
    def __init__(self, size: int, *, pretrained: bool = False) -> None:
        """The position table is kept for `size`, and resampled for any other."""
        super().__init__()
        source: Any = timm.create_model(BACKBONE, pretrained=pretrained, weight_init="skip")
        if not pretrained:
            # Skipping timm's slow initialisation leaves these two as raw memory.
            for table in (source.cls_token, source.pos_embed):
                nn.init.normal_(table, std=0.02)
        self.embedding = Embedding(source, size // PATCH)
        self.blocks = nn.ModuleList(map(Block, source.blocks))

    def forward(self, pixels: Tensor, hint: Tensor) -> list[Tensor]:
        """The patch tokens of each tapped block, (batch, patches, WIDTH).

        `hint`, (batch, WIDTH, rows, columns), is added half way, so the first half can stay frozen.
        """
        tokens, tapped = self.embedding(pixels), []
        for index, block in enumerate(self.blocks):
            if index == HINT_BLOCK:
                tokens = tokens + functional.pad(as_tokens(hint), (0, 0, 1, 0))
            tokens = block(tokens)
            if index in TAPPED_BLOCKS:
                tapped.append(tokens[:, 1:])
        return tapped
