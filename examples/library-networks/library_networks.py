"""Three libraries' networks as they come, registered with mobile-sod. None reads depth."""

import segmentation_models_pytorch as smp
import torch
from torch import Tensor, nn
from torchvision.models import segmentation

from mobile_sod.models.blocks import IMAGENET_DEVIATION, IMAGENET_MEAN, Prediction
from mobile_sod.models.registry import Architecture


class OnRawPixels(nn.Module):
    """Gives a library's network the ImageNet normalisation that it expects."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("mean", 255 * torch.tensor(IMAGENET_MEAN).view(1, 3, 1, 1))
        self.register_buffer("deviation", 255 * torch.tensor(IMAGENET_DEVIATION).view(1, 3, 1, 1))

    def forward(self, image: Tensor, depth: Tensor) -> Prediction:
        result = self.network((image - self.mean) / self.deviation)
        return Prediction((result["out"] if isinstance(result, dict) else result,))


# Each starts at random, so that it needs no download. For ImageNet weights, pass
# weights_backbone="DEFAULT" or encoder_weights="imagenet" when `pretrained` is true.
def lraspp(*, pretrained: bool = False) -> nn.Module:
    return OnRawPixels(segmentation.lraspp_mobilenet_v3_large(num_classes=1, weights_backbone=None))


def deeplab(*, pretrained: bool = False) -> nn.Module:
    network = segmentation.deeplabv3_mobilenet_v3_large(num_classes=1, weights_backbone=None)
    return OnRawPixels(network)


def unet(*, pretrained: bool = False) -> nn.Module:
    return OnRawPixels(smp.Unet("resnet18", encoder_weights=None))


LRASPP, DEEPLAB, UNET = (Architecture(build, size=256) for build in (lraspp, deeplab, unet))
