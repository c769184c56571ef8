"""The paper's Vision Transformer (appendix A), with a class token.

It has the parameters of torchvision's, under the same names, and computes the same function more quickly.
"""

from torch import Tensor, nn
from torchvision.models import VisionTransformer
from torchvision.models.vision_transformer import EncoderBlock


class Block(nn.Module):
    """Attention as plain matrix products. On so few tokens torch's fused kernel is the slower way."""

    def __init__(self, original: EncoderBlock, is_last: bool) -> None:
        super().__init__()
        self.ln_1, self.self_attention = original.ln_1, original.self_attention
        self.ln_2, self.mlp = original.ln_2, original.mlp
        # The head reads the class token alone, so the last block need not update the others.
        self.updated = slice(1) if is_last else slice(None)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens[:, self.updated] + self.attend(self.ln_1(tokens))
        return tokens + self.mlp(self.ln_2(tokens))

    def attend(self, tokens: Tensor) -> Tensor:
        layer = self.self_attention
        projected = nn.functional.linear(tokens, layer.in_proj_weight, layer.in_proj_bias)
        by_head = projected.unflatten(2, (3, layer.num_heads, layer.head_dim))
        # Each is images × heads × tokens × a head's width.
        queries, keys, values = (part.transpose(1, 2) for part in by_head.unbind(2))
        scores = (queries[:, :, self.updated] * layer.head_dim**-0.5) @ keys.mT
        return layer.out_proj((scores.softmax(-1) @ values).transpose(1, 2).flatten(2))


def build(
    classes: int,
    image_size: int,
    patch: int = 8,
    width: int = 192,
    depth: int = 12,
    heads: int = 3,
    mlp: int = 768,
) -> nn.Module:
    model = VisionTransformer(image_size, patch, depth, heads, width, mlp, num_classes=classes)
    blocks = model.encoder.layers
    for place in range(depth):
        blocks[place] = Block(blocks[place], is_last=place == depth - 1)
    return model
