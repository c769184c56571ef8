"""Remedies for a shortcut. Each changes the model in place, and never sees a test row."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from wcst.auditing.pictures.classifier import Classifier
from wcst.auditing.pictures.predict import predicted
from wcst.auditing.pictures.stream import read_pictures
from wcst.auditing.pictures.targets import CHOOSE, FIT, TEST, merit
from wcst.auditing.settings import RemedySettings
from wcst.errors import DivergedError
from wcst.networks.training.device import device_of
from wcst.networks.training.loop import train
from wcst.networks.training.settings import TrainSettings
from wcst.networks.training.weights import portable

_PENALTIES = (1.0, 0.1, 0.01, 0.001)
_MOST_REFITTED = 20_000
_LOOKS = 4
_MOST_PASSES = 2


class Inapplicable(Exception):
    """The message says why a remedy cannot be tried on this model or data."""


def try_remedy(
    name: str,
    classifier: Classifier,
    rows: pd.DataFrame,
    folder: Path,
    features: Any,
    head: str | None,
    settings: RemedySettings,
) -> pd.DataFrame:
    """Mend the model, and give its `predicted` class for each `row` that chooses or tests.

    `rows` are those of `remedy_rows`. `features` go into the layer `head`, and have a row for each picture.
    """
    fit, choose = rows[rows["role"] == FIT], rows[rows["role"] == CHOOSE]
    scored = rows[rows["role"].isin([CHOOSE, TEST])]
    try:
        if classifier.findings:
            raise Inapplicable("the remedies are for a model with one class a picture")
        if fit["class"].nunique() < len(classifier.classes):
            raise Inapplicable("some of the model's classes have no rows to fit on, and it would forget them")
        if choose.empty:
            raise Inapplicable("there are no validation rows to choose on")
        if name == "last_layer":
            if head is None:
                raise Inapplicable("the model does not end in a linear layer")
            refit_last_layer(classifier.module.get_submodule(head), features, fit, choose, settings)
        else:
            fine_tune(classifier, fit, choose, folder, settings, robust=name == "group_dro")
    except Inapplicable as reason:
        return pd.DataFrame({"remedy": [name], "row": -1, "predicted": -1, "not_tried": str(reason)})
    classes = predicted(classifier, scored["file"].tolist(), folder, settings.threshold)
    return pd.DataFrame({"remedy": name, "row": scored["row"], "predicted": classes, "not_tried": None})


def refit_last_layer(
    head: Any, features: Any, fit: pd.DataFrame, choose: pd.DataFrame, settings: RemedySettings
) -> None:
    """Logistic regression with the groups weighted equally (Kirichenko et al. 2022).

    The features of rows that the model has learned by heart mislead, so it is also tried without those.
    """
    checked = features[choose["row"].to_numpy()]
    candidates = [fit]
    if fit["seen"].any() and (unseen := fit[~fit["seen"]])["class"].nunique() == fit["class"].nunique():
        candidates.append(unseen)
    tried = []
    for rows in candidates:
        # Thin groups are kept whole.
        turn = rows.sample(frac=1, random_state=settings.seed).groupby("group").cumcount()
        rows = rows[rows.index.isin(turn.nsmallest(_MOST_REFITTED).index)]
        values = features[rows["row"].to_numpy()].astype(np.float64)
        centre, scale = values.mean(0) * (head.bias is not None), values.std(0) + 0.01 * values.std() + 1e-12
        weights = 1 / rows.groupby("group")["row"].transform("size").to_numpy()
        for penalty in _PENALTIES:
            regression = LogisticRegression(C=penalty, fit_intercept=head.bias is not None, max_iter=300)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                regression.fit((values - centre) / scale, rows["class"], weights / weights.mean())
            slope = regression.coef_ / scale
            chances = regression.predict_proba((checked - centre) / scale)
            said = chances.argmax(1) if settings.threshold is None else chances[:, 1] >= settings.threshold
            found = merit(choose, said)
            tried.append((found, slope, regression.intercept_ - slope @ centre))
    _, slope, offset = max(tried, key=lambda each: each[0])
    if len(slope) < head.out_features:
        slope, offset = np.concatenate([-slope, slope]) / 2, np.concatenate([-offset, offset]) / 2
    with torch.no_grad():
        head.weight.copy_(torch.from_numpy(slope))
        if head.bias is not None:
            head.bias.copy_(torch.from_numpy(offset))


def fine_tune(
    classifier: Classifier,
    fit: pd.DataFrame,
    choose: pd.DataFrame,
    folder: Path,
    settings: RemedySettings,
    robust: bool,
) -> None:
    """Train on batches in which every group is equally likely, and keep the best of a few stages."""
    module = classifier.module
    if not any(parameter.requires_grad for parameter in module.parameters()):
        module.requires_grad_()
    if not any(True for _ in module.parameters()):
        raise Inapplicable("the model has no parameters")
    groups = [rows for _, rows in fit.groupby("group")]
    drawn = torch.arange(max(min(settings.pictures, _MOST_PASSES * len(fit)) // _LOOKS, len(groups))) % len(
        groups
    )
    labels = torch.tensor([rows["class"].iloc[0] for rows in groups])[drawn]
    best: list[Any] = [(-1.0, -1.0), None]

    def watch(stage: int) -> None:
        if not stage:
            return
        said = predicted(classifier, choose["file"].tolist(), folder, settings.threshold)
        if (found := merit(choose, said)) > best[0]:
            best[:] = found, portable(module.state_dict())

    device = device_of(module)
    schedule = TrainSettings(
        _LOOKS,
        settings.batch_size,
        learning_rate=settings.learning_rate,
        precision=settings.precision,
        schedule="linear",
    )
    try:
        train(
            _FromGroups(classifier, [rows["file"].tolist() for rows in groups], folder),
            (drawn, labels),
            schedule,
            seed=settings.seed,
            device=device,
            watch=watch,
            loss=group_dro(drawn.to(device), settings.dro_step) if robust else None,
        )
    except DivergedError:
        raise Inapplicable("its loss diverged; lower audit.remedies.learning_rate") from None
    module.load_state_dict(best[1])


class _FromGroups(nn.Module):
    """Takes groups' numbers, and gives the logits of a random picture of each, read from disk.

    Only the model's parameters are registered here, so it stays in eval mode: BatchNorm keeps its statistics,
    which a batch of a few pictures, or of one shape among many, would spoil.
    """

    def __init__(self, classifier: Classifier, files: list[list[str]], folder: Path) -> None:
        super().__init__()
        self.classifier, self.files, self.folder = classifier, files, folder
        self.trained = nn.ParameterList(classifier.module.parameters())

    def forward(self, groups: Tensor) -> Tensor:
        files = [
            self.files[group][int(torch.randint(len(self.files[group]), ()))] for group in groups.tolist()
        ]
        by_shape: dict[torch.Size, dict[int, Tensor]] = {}
        prepare, decode = self.classifier.prepare, self.classifier.decode
        for read in read_pictures(files, self.folder, prepare, torch.get_num_threads(), decode):
            by_shape.setdefault(read.value.shape, {})[read.row] = read.value
        batches = (torch.stack(list(alike.values())).to(groups.device) for alike in by_shape.values())
        logits = self.classifier.logits(torch.cat([self.classifier.raw(batch) for batch in batches]))
        return logits[torch.tensor([row for alike in by_shape.values() for row in alike]).argsort()]


def group_dro(groups: Tensor, step: float) -> Callable[[Tensor, Tensor, Tensor], Tensor]:
    """The groups' mean losses, under weights that grow with each group's loss (Sagawa et al. 2020)."""
    log_weights = torch.zeros(int(groups.max()) + 1, device=groups.device)

    def loss(logits: Tensor, labels: Tensor, rows: Tensor) -> Tensor:
        present, member = groups[rows].unique(return_inverse=True)
        shares = nn.functional.one_hot(member).float()
        means = (nn.functional.cross_entropy(logits, labels, reduction="none")[:, None] * shares).sum(
            0
        ) / shares.sum(0)
        log_weights[present] += step * means.detach()
        return (log_weights[present].softmax(0) * means).sum()

    return loss
