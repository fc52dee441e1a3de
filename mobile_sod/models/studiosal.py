"""StudioSal, for the picture that is kept: a transformer finds the subject, convolutions its edge.

The transformer sees one token for each 16 x 16 patch. A thin decoder brings that to half the
input's size, with detail from the first levels of MobileNetV4 (Qin et al., ECCV 2024).
"""

from typing import Any

import timm
import torch
from torch import Tensor, nn

from mobile_sod.models.blocks import (
    PIXEL_SCALE,
    ConvNorm,
    Prediction,
    Stages,
    take_raw_pixels,
    upsample,
)
from mobile_sod.models.pocketsal import BACKBONE, DecoderStage
from mobile_sod.models.transformer import TAPPED_BLOCKS, WIDTH, Transformer

SIZE = 352
# Channels at strides 2, 4, 8 and 16.
DETAIL_WIDTHS = (32, 32, 64)
DECODER_WIDTHS = (16, 32, 64, 128)
# Channels at strides 4, 8 and 16.
DEPTH_WIDTHS = (16, 32, 64)


def _silent(inputs: int, outputs: int) -> nn.Conv2d:
    """Zero at first, so that training starts from the pretrained features."""
    layer = nn.Conv2d(inputs, outputs, 1, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


class StudioSal(nn.Module):
    """Depth tells the transformer what belongs together. Edges come from the photo alone."""

    def __init__(self, *, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = Transformer(SIZE, pretrained=pretrained)
        source: Any = timm.create_model(BACKBONE, pretrained=pretrained)
        take_raw_pixels(source.conv_stem, source.bn1)
        self.detail = Stages([nn.Sequential(source.conv_stem, source.bn1), *source.blocks[:2]])

        near, middle, far = DEPTH_WIDTHS
        self.depth = nn.Sequential(
            ConvNorm(1, near, 5, stride=4),
            ConvNorm(near, middle, 3, stride=2),
            ConvNorm(middle, far, 3, stride=2),
            ConvNorm(far, far, 3),
        )
        self.hint = _silent(far, WIDTH)

        finest, fine, coarse, top = DECODER_WIDTHS
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in TAPPED_BLOCKS)
        self.gather = nn.Sequential(
            ConvNorm(WIDTH * len(TAPPED_BLOCKS) + far, top), ConvNorm(top, top, 3)
        )
        self.decoder = nn.ModuleList(
            [
                DecoderStage(top, DETAIL_WIDTHS[2], coarse, _convolutions(coarse, 2)),
                DecoderStage(coarse, DETAIL_WIDTHS[1], fine, _convolutions(fine, 2)),
                DecoderStage(fine, DETAIL_WIDTHS[0], finest, _convolutions(finest, 1)),
            ]
        )
        self.heads = nn.ModuleList(nn.Conv2d(width, 1, 1) for width in (top, coarse, fine, finest))

    def forward(self, image: Tensor, depth: Tensor) -> Prediction:
        """`image` is (batch, 3, size, size) and `depth` (batch, 1, size, size), both 0..255."""
        pixels = image * PIXEL_SCALE
        relief = self.depth(depth * PIXEL_SCALE)
        tapped = self.backbone(pixels, self.hint(relief))
        tokens = torch.cat([norm(each) for norm, each in zip(self.norms, tapped, strict=True)], 2)
        grid = tokens.unflatten(1, relief.shape[2:]).permute(0, 3, 1, 2)
        features = self.gather(torch.cat([grid, relief], 1))
        pyramid = (*self.detail(pixels), features)

        logits = [self.heads[0](features)]
        for stage, head, skip in zip(self.decoder, self.heads[1:], pyramid[-2::-1], strict=True):
            features = stage(features, skip)
            logits.append(head(features))
        return Prediction((upsample(logits[-1]), *logits[-2::-1]), pyramid)


def _convolutions(width: int, count: int) -> nn.Module:
    return nn.Sequential(*(ConvNorm(width, width, 3) for _ in range(count)))
