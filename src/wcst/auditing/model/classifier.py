"""The audited model, whatever its kind."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from wcst.auditing.model.outputs import WithoutProbabilities
from wcst.auditing.predictions.coding import are_numbers, few
from wcst.auditing.predictions.labels import marks_for_no_label, several_findings_hint
from wcst.auditing.steps import count_pictures
from wcst.errors import InputError
from wcst.networks.loading.sources import Prepare
from wcst.networks.training.inference import forward
from wcst.networks.training.pictures import Pictures

_SUM_OF_PROBABILITIES = 0.02  # How far from 1 it may be. In 16 bits, each is rounded by up to 0.4%.


@dataclass
class Classifier:
    module: nn.Module
    prepare: Prepare
    notes: dict[str, Any]
    """Its `classes`, how their `order` was settled, its `input` in words, and what was `fetched`.

    Where the outputs are yes-or-no `findings`, that has the place of each audited one among the `classes`.
    """
    bfloat16: bool = False
    likely_classes: int | None = None
    """Until it has `classes`, the logits are told by this from anything else that the model returns."""
    batch_size: int | None = None
    """The only one that it takes, once it has failed on another."""
    gives_probabilities: bool = False

    @property
    def classes(self) -> list[str]:
        return self.notes["classes"]

    @property
    def findings(self) -> dict[str, int]:
        return self.notes.get("findings", {})

    def raw(self, batch: Tensor) -> Tensor:
        """Whatever the model gives for prepared pictures, a row each."""
        count_pictures(len(batch))
        if self.batch_size:
            return self._in_batches_of(self.batch_size, batch)
        try:
            return self._output(batch)
        except InputError as error:
            size = _declared_batch_size(self.module) or 1
            try:
                output = self._in_batches_of(size, batch)
            except InputError:
                hint = " If it needs images of one size, give --size or --transform."
                raise InputError(f"{error}{hint if 'shape' in str(error) else ''}") from error
            self.batch_size = size
            return output

    def _in_batches_of(self, size: int, batch: Tensor) -> Tensor:
        """A deployed model may take only one size of batch, so the last is filled with repeats."""
        filled = ((part[torch.arange(size) % len(part)], len(part)) for part in batch.split(size))
        return torch.cat([self._output(part)[:count] for part, count in filled])

    def _output(self, batch: Tensor) -> Tensor:
        classes = len(self.classes) or self.likely_classes
        pictures = Pictures(batch, torch.zeros(len(batch), dtype=torch.long), classes=classes)
        output = forward(WithoutProbabilities(self.module), pictures, slice(None))
        return output.reshape(len(batch), -1).float()

    def logits(self, output: Tensor) -> Tensor:
        """One logit a class or finding, though the model may give probabilities, or one score for two."""
        width, classes, probabilities = output.shape[1], len(self.classes), self.gives_probabilities
        one_score = (width, classes) == (1, 2) and not self.findings
        if width != classes and not one_score:
            raise InputError(
                f"The model has {'1 output' if width == 1 else f'{width} outputs'}, and the labels have "
                f"{classes} {'findings' if self.findings else 'classes'} ({few(self.classes)}). Give the "
                "fine-tuned --weights, or name all the outputs in order with "
                f"--classes.{other_ways(self.classes)}"
            )
        if self.findings or one_score:
            logits = output.logit(1e-7) if probabilities else output
            return torch.cat([torch.zeros_like(output), logits], 1) if one_score else logits
        return output.clamp_min(1e-30).log() if probabilities else output

    def learn_ending(self, output: Tensor) -> None:
        """Note whether the model ends in probabilities, from its outputs on a fair number of pictures."""
        bounded = bool(((output >= 0) & (output <= 1)).all())
        summed = output.shape[1] == 1 or bool(((output.sum(1) - 1).abs() < _SUM_OF_PROBABILITIES).all())
        self.gives_probabilities = bounded and (summed or bool(self.findings))


def _declared_batch_size(module: nn.Module) -> int | None:
    """That with which torch.export saw the model, unless it was told that it varies."""
    graph = getattr(module, "graph", None)
    inputs = graph.find_nodes(op="placeholder") if isinstance(graph, torch.fx.Graph) else []
    example = inputs[0].meta.get("val") if inputs else None
    return example.shape[0] if isinstance(example, Tensor) and isinstance(example.shape[0], int) else None


def other_ways(classes: list[str]) -> str:
    """For a model whose outputs do not match the classes."""
    if len(classes) > 2 and are_numbers(classes):
        return " If it predicts a quantity, it is a regression, and wcst audits classifiers only."
    if doubtful := marks_for_no_label(classes):
        return f" If {doubtful[0]!r} is no class, list the others with --classes."
    return several_findings_hint(classes)
