"""The paper's Vision Transformer (appendix A): torchvision's, with a class token."""

from torch import nn
from torchvision.models import VisionTransformer


def build(
    classes: int,
    image_size: int,
    patch: int = 8,
    width: int = 192,
    depth: int = 12,
    heads: int = 3,
    mlp: int = 768,
) -> nn.Module:
    return VisionTransformer(image_size, patch, depth, heads, width, mlp, num_classes=classes)
