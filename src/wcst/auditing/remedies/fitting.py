"""The remedies for a shortcut. None is ever fitted on a test row."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from wcst.auditing.edits.kinds import Degradation, Edit, Transplant
from wcst.auditing.edits.regions import widened
from wcst.auditing.inputs.picture import Gallery
from wcst.auditing.inputs.stream import mapped_ahead
from wcst.auditing.model.batches import Tagged, decoding_threads, run_prepared
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.remedies.choice import merit
from wcst.auditing.remedies.targets import CHOOSE, FIT, TEST
from wcst.auditing.settings import Settings
from wcst.data.users_code import in_one_line
from wcst.errors import DivergedError
from wcst.networks.training.device import device_of
from wcst.networks.training.inference import in_eval_mode
from wcst.networks.training.loop import train
from wcst.networks.training.settings import Precision, TrainSettings
from wcst.networks.training.weights import portable

_PENALTIES = (1.0, 0.1, 0.01, 0.001)
_MOST_REFITTED = 20_000
_STAGES = 4
_MOST_PASSES = 2
_MOST_EDITED_PASSES = 10  # An edited picture is a new one each time.


class Inapplicable(Exception):
    """The message says why a remedy cannot be tried on this model or data."""


@dataclass(frozen=True)
class Workshop:
    """All that the remedies work with, but for the model."""

    rows: pd.DataFrame
    """Those of `remedy_rows`."""
    gallery: Gallery
    aims: list[Edit]
    """The edits that the remedies aim at."""
    features: Any
    """What goes into the layer `head`, with a row for each picture."""
    head: str | None
    settings: Settings
    precision: Precision = "auto"

    def of_role(self, *roles: str) -> pd.DataFrame:
        return self.rows[self.rows["role"].isin(roles)]

    def shown(self, remedy: str) -> int:
        """How many pictures a remedy trains on."""
        limits, rows = self.settings.remedies, len(self.of_role(FIT))
        if remedy == "edited":
            return min(limits.edited_pictures, _MOST_EDITED_PASSES * rows)
        return 0 if remedy == "last_layer" else min(limits.pictures, _MOST_PASSES * rows)

    def passes(self, remedy: str) -> int:
        shown = self.shown(remedy)
        return len(self.of_role(CHOOSE, TEST)) + shown + (_STAGES * len(self.of_role(CHOOSE)) if shown else 0)

    def predicted(self, model: Classifier, cases: pd.DataFrame) -> np.ndarray:
        """The class of each of some of the rows."""
        by_name, threshold = {edit.name: edit for edit in self.aims}, self.settings.threshold

        def prepared(numbered: tuple[int, Any]) -> Tagged:
            place, case = numbered
            picture = self.gallery(case.row)
            if pd.notna(case.edit):
                donor = self.gallery(case.donor) if case.donor >= 0 else None
                picture = by_name[case.edit].apply(picture, donor, seed=case.row)
            return place, model.prepare(picture.restored())

        classes = np.full(len(cases), -1)
        pictures = mapped_ahead(prepared, enumerate(cases.itertuples()), decoding_threads(model))
        for batch in run_prepared(model, pictures):
            logits = model.logits(batch.output)
            said = logits.argmax(1) if threshold is None else logits.softmax(1)[:, 1] >= threshold
            classes[batch.tags] = said.cpu().numpy()
        return classes


def apply_remedy(name: str, model: Classifier, shop: Workshop) -> Classifier:
    """A mended copy of the model."""
    if model.findings:
        raise Inapplicable("the remedies are for a model with one class a picture")
    if shop.of_role(FIT)["class"].nunique() < len(model.classes):
        raise Inapplicable("some of the model's classes have no rows to fit on, and it would forget them")
    if shop.of_role(CHOOSE).empty:
        raise Inapplicable("there are no validation rows to choose on")
    if not list(model.module.parameters()):
        raise Inapplicable("the model has no parameters")
    if name == "last_layer" and shop.head is None:
        raise Inapplicable("the model does not end in a linear layer")
    applied = _edits_to_train_with(shop.aims) if name == "edited" else []
    mended = copy_of(model)
    if name == "last_layer":
        refit_last_layer(mended.module.get_submodule(str(shop.head)), shop)
    else:
        fine_tune(name, mended, applied, shop)
    return mended


def copy_of(model: Classifier) -> Classifier:
    try:
        module = copy.deepcopy(model.module)
    except Exception as error:  # A user's layer can raise anything.
        raise Inapplicable(f"the model cannot be copied ({in_one_line(error)})") from None
    is_coarse = any(weights.element_size() < 4 for weights in module.parameters())
    return replace(model, module=module.float() if is_coarse else module)


def refit_last_layer(head: Any, shop: Workshop) -> None:
    """Logistic regression with the groups weighted equally (Kirichenko et al. 2022).

    The features of rows that the model has learned by heart mislead, so it is also tried without those.
    """
    fit, choose, features = shop.of_role(FIT), shop.of_role(CHOOSE), shop.features
    choose, threshold = choose[choose["edit"].isna()], shop.settings.threshold
    checked = features[choose["row"].to_numpy()]
    candidates = [fit]
    unseen = fit[~fit["seen"]]
    if fit["seen"].any() and unseen["class"].nunique() == fit["class"].nunique():
        candidates.append(unseen)
    tried = []
    for rows in candidates:
        # Thin groups are kept whole.
        turn = rows.sample(frac=1, random_state=shop.settings.remedies.seed).groupby("group").cumcount()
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
            said = chances.argmax(1) if threshold is None else chances[:, 1] >= threshold
            found = merit(choose, said)
            tried.append((found, slope, regression.intercept_ - slope @ centre))
    _, slope, offset = max(tried, key=lambda each: each[0])
    if len(slope) < head.out_features:
        slope, offset = np.concatenate([-slope, slope]) / 2, np.concatenate([-offset, offset]) / 2
    with torch.no_grad():
        head.weight.copy_(torch.from_numpy(slope))
        if head.bias is not None:
            head.bias.copy_(torch.from_numpy(offset))


def fine_tune(name: str, classifier: Classifier, applied: list[Edit], shop: Workshop) -> None:
    """Train on batches in which every group is equally likely, and keep the best of a few stages."""
    module, settings, choose = classifier.module, shop.settings.remedies, shop.of_role(CHOOSE)
    if not any(parameter.requires_grad for parameter in module.parameters()):
        module.requires_grad_()
    groups = [rows for _, rows in shop.of_role(FIT).groupby("group")]
    drawn = torch.arange(max(shop.shown(name) // _STAGES, len(groups))) % len(groups)
    labels = torch.tensor([rows["class"].iloc[0] for rows in groups])[drawn]
    best_merit = (-1.0, -1.0)
    best_weights: dict[str, Tensor] = {}

    def keep_if_best(stage: int) -> None:
        nonlocal best_merit, best_weights
        if stage == 0:
            return
        found = merit(choose, shop.predicted(classifier, choose))
        if found > best_merit:
            best_merit, best_weights = found, portable(module.state_dict())

    device = device_of(module)
    schedule = TrainSettings(
        _STAGES,
        settings.batch_size,
        learning_rate=settings.learning_rate,
        precision=shop.precision,
        schedule="linear",
    )
    try:
        train(
            _FromGroups(classifier, [rows["row"].to_numpy() for rows in groups], shop.gallery, applied),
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


def _edits_to_train_with(aims: list[Edit]) -> list[Edit]:
    if not aims:
        raise Inapplicable("no edit counts")
    if all(isinstance(edit, Degradation) for edit in aims):
        raise Inapplicable("a degradation can be added to a picture, but not taken off it")
    return [widened(edit) for edit in aims]


class _FromGroups(nn.Module):
    """Takes groups' numbers, and gives the logits of a random picture of each, read from disk.

    Each of the `edits` takes its part from a donor of any class, so that the part tells nothing of the label.
    One without a donor is applied to half of the pictures.

    Only the model's parameters are registered here, and it runs in eval mode: BatchNorm keeps its statistics,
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
        with in_eval_mode(self.classifier.module):
            logits = self.classifier.logits(torch.cat([self.classifier.raw(batch) for batch in batches]))
        return logits[torch.tensor([place for alike in by_shape.values() for place in alike]).argsort()]

    def _prepared(self, wanted: tuple[int, int]) -> Tensor:
        group, seed = wanted
        random = np.random.default_rng(seed)
        picture = self.gallery(random.choice(self.groups[group]))
        for edit in self.edits:
            if isinstance(edit, Transplant):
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
