"""Data that lives on the device, and the batches cut from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from wcst.data.splits.part import Part
from wcst.errors import InputError

_IGNORED = -100  # The label that torch's cross-entropy passes over.


@dataclass(frozen=True)
class Pictures:
    inputs: Tensor
    labels: Tensor
    tints: Tensor | None = None
    """With tints, `inputs` are uint8 N×C×H×W pixels. Without, they go to the model as they are."""
    classes: int | None = None
    cues: Mapping[str, Tensor] = field(default_factory=dict)
    """Each cue's class in each image."""

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Tensor | slice) -> "Pictures":
        tints = None if self.tints is None else self.tints[rows]
        cues = {name: classes[rows] for name, classes in self.cues.items()}
        return replace(self, inputs=self.inputs[rows], labels=self.labels[rows], tints=tints, cues=cues)

    def batch(self, rows: Tensor | slice, dtype: torch.dtype | None = None) -> Tensor:
        """A new tensor, which a model may change in place."""
        batch = self.inputs[rows]
        if self.tints is not None:
            batch = (batch * self.tints[rows]).sub_(1)
        elif isinstance(rows, slice):
            batch = batch.clone()
        return batch.to(dtype) if dtype and batch.is_floating_point() else batch

    def at_once(self, with_gradients: bool = False) -> int:
        """The size of a batch that stays in a CPU's cache, or takes a few GB of a GPU.

        It does not follow the free memory, so that neither does the rounding of a result.
        """
        on_a_gpu = 256 if with_gradients else 1024
        pictures_of_64_pixels = 16 if self.labels.device.type == "cpu" else on_a_gpu
        return max(16, pictures_of_64_pixels * 3 * 64 * 64 // self.batch(slice(1)).numel())


Data = Part | Pictures | tuple[Tensor, Tensor]


@torch.inference_mode(False)
def on_device(data: Data, device: torch.device) -> Pictures:
    """A part of a split, or a pair of tensors (inputs, labels), ready for a model on `device`."""
    if isinstance(data, Part):
        tints = torch.tensor(data.tints, dtype=torch.float32)[:, :, None, None] / (255 * 127.5)
        # Plain layout, since many models call `view`. Weights in channels_last carry the batch over to it.
        pixels = torch.from_numpy(data.pixels).permute(0, 3, 1, 2).contiguous()
        cues = dict(zip(data.cues, torch.tensor(data.cells.T).long(), strict=True))
        data = Pictures(pixels, torch.tensor(data.labels), tints, data.classes, cues)
    elif not isinstance(data, Pictures):
        data = _from_tensors(data)
    if not len(data) or len(data.inputs) != len(data):
        raise InputError(f"There are {len(data.inputs)} inputs and {len(data)} labels. Give one each.")
    moved = None if data.tints is None else data.tints.to(device)
    cues = {name: classes.to(device) for name, classes in data.cues.items()}
    return Pictures(data.inputs.to(device), data.labels.to(device), moved, data.classes, cues)


def _from_tensors(pair: tuple[Tensor, Tensor]) -> Pictures:
    if not (isinstance(pair, tuple | list) and [isinstance(each, Tensor) for each in pair] == [True, True]):
        raise InputError("The data must be a part of a split, or a pair of tensors (inputs, labels).")
    inputs, labels = (each.clone() if each.is_inference() else each.detach() for each in pair)
    if labels.is_floating_point() or not labels.numel():
        return Pictures(inputs, labels)
    return Pictures(inputs, labels.long(), classes=int(labels.max()) + 1)


def check_labels(logits: Tensor, labels: Tensor) -> None:
    """Refuse what cross-entropy cannot take. `logits` may be those of the first few labels."""
    if logits.ndim < 2 or logits.shape[1] < 2:
        raise InputError(
            f"The model gives outputs of shape {tuple(logits.shape[1:])}. It must give one a class, "
            "for two classes or more."
        )
    if labels.shape[1:] != logits.shape[1 if labels.is_floating_point() else 2 :]:
        raise InputError(
            f"Labels of type {labels.dtype} and shape {tuple(labels.shape)} do not fit outputs of shape "
            f"{tuple(logits.shape[1:])}. Give each image its class as a whole number."
        )
    beyond = labels[(labels != _IGNORED) & ((labels < 0) | (labels >= logits.shape[1]))]
    if len(beyond):
        raise InputError(
            f"There is a label {beyond[0].item()}, and the model has {logits.shape[1]} outputs. "
            "Number the classes from 0, and give the model one output for each."
        )
