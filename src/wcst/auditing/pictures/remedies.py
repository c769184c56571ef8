"""Remedies for a shortcut. Each changes the model in place, and is never fitted on a test row."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from wcst.auditing.pictures.choice import merit
from wcst.auditing.pictures.classifier import Classifier
from wcst.auditing.pictures.edits.kinds import Edit
from wcst.auditing.pictures.edits.regions import widened
from wcst.auditing.pictures.edits.tables import edit_of
from wcst.auditing.pictures.gallery import Gallery
from wcst.auditing.pictures.predict import decoding_threads, run_prepared
from wcst.auditing.pictures.stream import Read, mapped_ahead
from wcst.auditing.pictures.targets import CHOOSE, FIT, TEST, aimed_at
from wcst.auditing.settings import RemedySettings
from wcst.errors import DivergedError
from wcst.networks.training.device import device_of
from wcst.networks.training.loop import train
from wcst.networks.training.settings import TrainSettings
from wcst.networks.training.weights import portable

_PENALTIES = (1.0, 0.1, 0.01, 0.001)
_MOST_REFITTED = 20_000
_STAGES = 4
_MOST_PASSES = 2
_MOST_EDITED_PASSES = 10  # An edited picture is a new one each time.


class Inapplicable(Exception):
    """The message says why a remedy cannot be tried on this model or data."""


def try_remedy(
    name: str,
    classifier: Classifier,
    rows: pd.DataFrame,
    gallery: Gallery,
    edits: pd.DataFrame,
    features: Any,
    head: str | None,
    settings: RemedySettings,
) -> pd.DataFrame:
    """Mend the model, and give its `predicted` class for each `case` that chooses or tests.

    `rows` are those of `remedy_rows`, and `edits` is the table of edits. `features` go into the layer `head`,
    and have a row for each picture.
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
            unedited = choose[choose["edit"].isna()]
            refit_last_layer(classifier.module.get_submodule(head), features, fit, unedited, settings)
        else:
            fine_tune(name, classifier, fit, choose, gallery, edits, settings)
    except Inapplicable as reason:
        return pd.DataFrame({"remedy": [name], "case": -1, "predicted": -1, "not_tried": str(reason)})
    classes = predicted(classifier, scored, gallery, edits, settings.threshold)
    return pd.DataFrame({"remedy": name, "case": scored["case"], "predicted": classes, "not_tried": None})


def predicted(
    classifier: Classifier,
    cases: pd.DataFrame,
    gallery: Gallery,
    edits: pd.DataFrame,
    threshold: float | None,
) -> np.ndarray:
    """The class of each of `remedy_rows`' cases. `threshold` is on the second class's probability."""
    by_name = {row["edit"]: edit_of(row) for _, row in aimed_at(edits).iterrows()}

    def prepared(numbered: tuple[int, Any]) -> Read:
        place, case = numbered
        picture = gallery(case.row)
        if pd.notna(case.edit):
            donor = gallery(case.donor) if case.donor >= 0 else None
            picture = by_name[case.edit].apply(picture, donor, seed=case.row)
        return Read(place, 0, classifier.prepare(picture.restored()))

    classes = np.full(len(cases), -1)
    pictures = mapped_ahead(prepared, enumerate(cases.itertuples()), decoding_threads(classifier))
    for batch in run_prepared(classifier, pictures):
        logits = classifier.logits(batch.output)
        said = logits.argmax(1) if threshold is None else logits.softmax(1)[:, 1] >= threshold
        classes[[read.row for read in batch.read]] = said.cpu().numpy()
    return classes


def refit_last_layer(
    head: Any, features: Any, fit: pd.DataFrame, choose: pd.DataFrame, settings: RemedySettings
) -> None:
    """Logistic regression with the groups weighted equally (Kirichenko et al. 2022).

    The features of rows that the model has learned by heart mislead, so it is also tried without those.
    """
    checked = features[choose["row"].to_numpy()]
    candidates = [fit]
    unseen = fit[~fit["seen"]]
    if fit["seen"].any() and unseen["class"].nunique() == fit["class"].nunique():
        candidates.append(unseen)
    tried = []
    for rows in candidates:
        # Thin groups are kept whole.
        turn = rows.sample(frac=1, random_state=settings.seed).groupby("group").cumcount()
        rows = rows[rows.index.isin(turn.nsmallest(_MOST_REFITTED).index)]
        values = features[rows["row"].to_numpy()].astype(np.float64)
        centre = np.zeros(values.shape[1]) if head.bias is None else values.mean(0)
        scale = values.std(0) + 0.01 * values.std() + 1e-12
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
    name: str,
    classifier: Classifier,
    fit: pd.DataFrame,
    choose: pd.DataFrame,
    gallery: Gallery,
    edits: pd.DataFrame,
    settings: RemedySettings,
) -> None:
    """Train on batches in which every group is equally likely, and keep the best of a few stages."""
    module = classifier.module
    applied = _edits_to_train_with(edits) if name == "edited" else []
    if not any(parameter.requires_grad for parameter in module.parameters()):
        module.requires_grad_()
    if not list(module.parameters()):
        raise Inapplicable("the model has no parameters")
    groups = [rows for _, rows in fit.groupby("group")]
    if applied:
        shown = min(settings.edited_pictures, _MOST_EDITED_PASSES * len(fit))
    else:
        shown = min(settings.pictures, _MOST_PASSES * len(fit))
    drawn = torch.arange(max(shown // _STAGES, len(groups))) % len(groups)
    labels = torch.tensor([rows["class"].iloc[0] for rows in groups])[drawn]
    best_merit = (-1.0, -1.0)
    best_weights: dict[str, Tensor] = {}

    def keep_if_best(stage: int) -> None:
        nonlocal best_merit, best_weights
        if stage == 0:
            return
        found = merit(choose, predicted(classifier, choose, gallery, edits, settings.threshold))
        if found > best_merit:
            best_merit, best_weights = found, portable(module.state_dict())

    device = device_of(module)
    schedule = TrainSettings(
        _STAGES,
        settings.batch_size,
        learning_rate=settings.learning_rate,
        precision=settings.precision,
        schedule="linear",
    )
    try:
        train(
            _FromGroups(classifier, [rows["row"].to_numpy() for rows in groups], gallery, applied),
            (drawn, labels),
            schedule,
            seed=settings.seed,
            device=device,
            watch=keep_if_best,
            loss=group_dro(drawn.to(device), settings.dro_step) if name == "group_dro" else None,
        )
    except DivergedError:
        raise Inapplicable("its loss diverged; lower audit.remedies.learning_rate") from None
    module.load_state_dict(best_weights)


def _edits_to_train_with(edits: pd.DataFrame) -> list[Edit]:
    counted = [edit_of(row) for _, row in aimed_at(edits).iterrows()]
    if not counted:
        raise Inapplicable("no edit counts")
    if all(edit.is_degradation for edit in counted):
        raise Inapplicable("a degradation can be added to a picture, but not taken off it")
    return [widened(edit) for edit in counted]


class _FromGroups(nn.Module):
    """Takes groups' numbers, and gives the logits of a random picture of each, read from disk.

    Each of the `edits` takes its part from a donor of any class, so that the part tells nothing of the label.
    One without a donor is applied to half of the pictures.

    Only the model's parameters are registered here, so it stays in eval mode: BatchNorm keeps its statistics,
    which a batch of a few pictures, or of one shape among many, would spoil.
    """

    def __init__(
        self, classifier: Classifier, groups: list[np.ndarray], gallery: Gallery, edits: list[Edit]
    ) -> None:
        super().__init__()
        self.classifier, self.groups, self.gallery, self.edits = classifier, groups, gallery, edits
        self.trained = nn.ParameterList(classifier.module.parameters())

    def forward(self, groups: Tensor) -> Tensor:
        seeds = torch.randint(1 << 31, (len(groups),)).tolist()
        wanted = zip(groups.tolist(), seeds, strict=True)
        by_shape: dict[torch.Size, dict[int, Tensor]] = {}
        for place, tensor in enumerate(
            mapped_ahead(self._prepared, wanted, decoding_threads(self.classifier))
        ):
            by_shape.setdefault(tensor.shape, {})[place] = tensor
        # cuDNN would tune itself anew for every size of picture. `train` puts the caller's setting back.
        torch.backends.cudnn.benchmark = False
        batches = (torch.stack(list(alike.values())).to(groups.device) for alike in by_shape.values())
        logits = self.classifier.logits(torch.cat([self.classifier.raw(batch) for batch in batches]))
        return logits[torch.tensor([place for alike in by_shape.values() for place in alike]).argsort()]

    def _prepared(self, wanted: tuple[int, int]) -> Tensor:
        group, seed = wanted
        random = np.random.default_rng(seed)
        picture = self.gallery(random.choice(self.groups[group]))
        for edit in self.edits:
            if edit.takes_donor:
                donor = random.choice(self.groups[random.integers(len(self.groups))])
                picture = edit.apply(picture, self.gallery(donor))
            elif random.random() < 0.5:
                picture = edit.apply(picture)
        return self.classifier.prepare(picture.restored())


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
