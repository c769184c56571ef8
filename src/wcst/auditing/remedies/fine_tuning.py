"""Fine-tuning on batches in which every group is equally likely."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from wcst.auditing.model.classifier import Classifier
from wcst.auditing.remedies.choice import merit
from wcst.auditing.remedies.targets import CHOOSE
from wcst.auditing.remedies.workshop import Drawn, Inapplicable, Workshop
from wcst.errors import DivergedError
from wcst.networks.training.device import device_of
from wcst.networks.training.inference import in_eval_mode
from wcst.networks.training.loop import train
from wcst.networks.training.settings import TrainSettings
from wcst.networks.training.weights import portable

STAGES = 4


def fine_tune(name: str, model: Classifier, shop: Workshop, drawn: Drawn, count: int) -> None:
    """Train on `count` images, and keep the best of a few stages. For `edited`, the start is one of those."""
    module, settings, choose = model.module, shop.settings.remedies, shop.of_role(CHOOSE)
    if not any(parameter.requires_grad for parameter in module.parameters()):
        module.requires_grad_()
    groups = torch.arange(max(count // STAGES, len(drawn.classes))) % len(drawn.classes)
    best_merit = (-1.0, -1.0)
    best_weights: dict[str, Tensor] = {}

    def keep_if_best(stage: int) -> None:
        nonlocal best_merit, best_weights
        if stage == 0 and name != "edited":
            return
        found = merit(choose, shop.predicted(model, choose))
        if found > best_merit:
            best_merit, best_weights = found, portable(module.state_dict())

    device = device_of(module)
    schedule = TrainSettings(
        STAGES,
        settings.batch_size,
        learning_rate=settings.learning_rate,
        precision=shop.precision,
        schedule="linear",
    )
    try:
        train(
            _FromGroups(model, drawn),
            (groups, torch.tensor(drawn.classes).long()[groups]),
            schedule,
            seed=settings.seed,
            device=device,
            watch=keep_if_best,
            loss=group_dro(groups.to(device), settings.dro_step) if name == "group_dro" else None,
        )
    except DivergedError:
        raise Inapplicable("its loss diverged; lower audit.remedies.learning_rate") from None
    module.load_state_dict(best_weights)


class _FromGroups(nn.Module):
    """Takes groups' numbers, and gives the logits of a random image of each, read from disk.

    Only the model's parameters are registered here, and it runs in eval mode: BatchNorm keeps its statistics,
    which a batch of a few images, or of one shape among many, would spoil.
    """

    def __init__(self, classifier: Classifier, drawn: Drawn) -> None:
        super().__init__()
        self.classifier, self.drawn = classifier, drawn
        self.trained = nn.ParameterList(classifier.module.parameters())

    def forward(self, groups: Tensor) -> Tensor:
        seeds = torch.randint(1 << 31, (len(groups),)).tolist()
        by_shape: dict[torch.Size, dict[int, Tensor]] = {}
        for place, tensor in enumerate(self.drawn.prepared(groups.tolist(), seeds)):
            by_shape.setdefault(tensor.shape, {})[place] = tensor
        # cuDNN would tune itself anew for every size of picture. `train` puts the caller's setting back.
        torch.backends.cudnn.benchmark = False
        batches = (torch.stack(list(alike.values())).to(groups.device) for alike in by_shape.values())
        with in_eval_mode(self.classifier.module):
            logits = self.classifier.logits(torch.cat([self.classifier.raw(batch) for batch in batches]))
        return logits[torch.tensor([place for alike in by_shape.values() for place in alike]).argsort()]


def group_dro(groups: Tensor, step: float) -> Callable[[Tensor, Tensor, Tensor], Tensor]:
    """The groups' mean losses, under weights that grow with each group's loss (Sagawa et al. 2020)."""
    log_weights = torch.zeros(int(groups.max()) + 1, device=groups.device)

    def loss(logits: Tensor, labels: Tensor, rows: Tensor) -> Tensor:
        present, member = groups[rows].unique(return_inverse=True)
        shares = nn.functional.one_hot(member).float()
        losses = nn.functional.cross_entropy(logits, labels, reduction="none")
        means = (losses[:, None] * shares).sum(0) / shares.sum(0)
        log_weights[present] += step * means.detach()
        return (log_weights[present].softmax(0) * means).sum()

    return loss
