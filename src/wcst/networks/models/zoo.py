"""Any of torchvision's classifiers, with a new head."""

import torch
import torchvision
from torch import Tensor, nn

from wcst.errors import InputError


class Restandardise(nn.Module):
    """From pixels in [−1, 1] to the scale that pretrained weights expect."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, mean: list[float], deviation: list[float]) -> None:
        super().__init__()
        self.register_buffer("mean", 2 * torch.tensor(mean).view(3, 1, 1) - 1)
        self.register_buffer("deviation", 2 * torch.tensor(deviation).view(3, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.deviation


def build(classes: int, image_size: int, network: str, pretrained: bool = False) -> nn.Module:
    model = _pretrained(network, classes) if pretrained else _untrained(network, classes, image_size)
    try:
        with torch.no_grad():
            model.eval()(torch.zeros(1, 3, image_size, image_size))
    except (RuntimeError, AssertionError) as error:
        raise InputError(
            f"{network} cannot take pictures of {image_size} pixels. Set image_size to 224."
        ) from error
    return model.train().to(memory_format=torch.channels_last)


def _untrained(name: str, classes: int, image_size: int) -> nn.Module:
    options: dict[str, object] = {"image_size": image_size} if name.startswith("vit_") else {}
    if name in ("googlenet", "inception_v3"):
        options = {"aux_logits": False, "init_weights": True}
    return torchvision.models.get_model(name, num_classes=classes, **options)


def _pretrained(name: str, classes: int) -> nn.Module:
    weights = torchvision.models.get_model_weights(name).DEFAULT
    try:
        model = torchvision.models.get_model(name, weights=weights)
    except OSError as error:
        raise InputError(
            f"Could not fetch the pretrained {name}. On a machine with a network, save {weights.url} "
            "to torch's cache ($TORCH_HOME/hub/checkpoints), or set `pretrained: false`."
        ) from error
    if getattr(model, "aux_logits", False):
        model.aux_logits, model.AuxLogits = False, None
    path, head = [pair for pair in model.named_modules() if isinstance(pair[1], nn.Linear | nn.Conv2d)][-1]
    if isinstance(head, nn.Linear):
        model.set_submodule(path, nn.Linear(head.in_features, classes))
    else:
        model.set_submodule(path, nn.Conv2d(head.in_channels, classes, 1))
    transform = weights.transforms()
    return nn.Sequential(Restandardise(transform.mean, transform.std), model)
