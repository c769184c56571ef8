"""Trying each remedy, choosing one, and checking that it has helped. None is ever fitted on a test row."""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from wcst.auditing.edits.edit import Edit
from wcst.auditing.edits.examiner import Examiner
from wcst.auditing.edits.pairs import make_pools
from wcst.auditing.edits.search import Found, Search, expected_passes, passes_for
from wcst.auditing.edits.trying import Edited, edit_table
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.predictions.result import Mending
from wcst.auditing.remedies.choice import compare_remedies, has_helped
from wcst.auditing.remedies.fine_tuning import STAGES, fine_tune
from wcst.auditing.remedies.last_layer import refit, refit_on_edited
from wcst.auditing.remedies.targets import CHOOSE, FIT, TEST
from wcst.auditing.remedies.workshop import Drawn, Inapplicable, Workshop
from wcst.auditing.steps import step
from wcst.data.users_code import in_one_line
from wcst.networks.training.weights import portable

_MOST_EPOCHS = 2
_MOST_EDITED_EPOCHS = 10  # An edited image is a new one each time.


def mend(model: Classifier, shop: Workshop, remedies: list[str], edited: Edited) -> Mending:
    """The model stays as it is."""
    rows, scored = shop.rows.copy(), shop.of_role(CHOOSE, TEST)
    is_edited = rows["edit"].notna()
    rows.loc[is_edited, "predicted"] = shop.predicted(model, rows[is_edited])
    tried, weights = {}, {}
    for name in remedies:
        try:
            mended, said = _try(name, model, shop)
        except Inapplicable as reason:
            tried[name] = pd.DataFrame({"remedy": [name], "not_tried": str(reason)})
        else:
            tried[name] = scored[["case"]].assign(remedy=name, predicted=said, not_tried=None)
            weights[name] = portable(mended.module.state_dict())
            del mended

    table = compare_remedies(rows, tried.values())
    chosen = table.loc[table["chosen"], "remedy"].item()
    if chosen == "none":
        return Mending(table.assign(helped=False), edit_table(Found(), [], []), weights)
    mended = _copy_of(model)
    mended.module.load_state_dict(weights[chosen])
    answers = tried[chosen]["predicted"][scored["edit"].isna()]
    after = _edits_again(mended, shop, answers.set_axis(rows["row"][answers.index]), edited.kinds)
    helped = table["chosen"] & has_helped(table, edited.edits, after)
    return Mending(table.assign(helped=helped), after, weights)


def _try(name: str, model: Classifier, shop: Workshop) -> tuple[Classifier, np.ndarray]:
    """A mended copy of the model, and its answers on the rows that choose and test."""
    fit, limits = shop.of_role(FIT), shop.settings.remedies
    if model.findings:
        raise Inapplicable("the mitigations are for a model with one class an image")
    if fit["class"].nunique() < len(model.classes):
        raise Inapplicable("some of the model's classes have no rows to fit on, and it would forget them")
    if shop.of_role(CHOOSE).empty:
        raise Inapplicable("there are no validation rows to choose on")
    if not list(model.module.parameters()):
        raise Inapplicable("the model has no parameters")
    if name == "last_layer" and shop.head is None:
        raise Inapplicable("the model does not end in a linear layer")

    refitted = tuned = 0
    if name == "edited":
        shown = min(limits.edited_pictures, _MOST_EDITED_EPOCHS * len(fit))
        refitted = shown // 3 if shop.head else 0
        tuned = 0 if _trains_only_its_head(model, shop.head) else shown
    elif name != "last_layer":
        tuned = min(limits.pictures, _MOST_EPOCHS * len(fit))
    mended, scored = _copy_of(model), shop.of_role(CHOOSE, TEST)
    drawn = Drawn(mended, shop, is_edited=name == "edited")
    looks = bool(refitted) + STAGES * bool(tuned)
    with step(
        f"trying the mitigation {name}", refitted + tuned + looks * len(shop.of_role(CHOOSE)) + len(scored)
    ):
        if name == "last_layer":
            refit(mended, shop)
        if refitted:
            refit_on_edited(mended, shop, drawn, refitted)
        if tuned:
            fine_tune(name, mended, shop, drawn, tuned)
        return mended, shop.predicted(mended, scored)


def _trains_only_its_head(model: Classifier, head: str | None) -> bool:
    moving = {name.rpartition(".")[0] for name, each in model.module.named_parameters() if each.requires_grad}
    return moving == {head}


def _copy_of(model: Classifier) -> Classifier:
    try:
        module = copy.deepcopy(model.module)
    except Exception as error:  # A user's layer can raise anything.
        raise Inapplicable(f"the model cannot be copied ({in_one_line(error)})") from None
    is_coarse = any(weights.element_size() < 4 for weights in module.parameters())
    return replace(model, module=module.float() if is_coarse else module)


def _edits_again(mended: Classifier, shop: Workshop, answers: pd.Series, kinds: list[Edit]) -> pd.DataFrame:
    """The whole search anew, on the rows that the remedy was not fitted on, which have `answers`."""
    outcome, classes = shop.outcome, len(mended.classes)
    said = answers.reindex(range(len(outcome.rows)), fill_value=-1).to_numpy()
    pools = make_pools(outcome.labels.codes, said, outcome.trained, outcome.row_units)
    examiner = Examiner(mended, shop.gallery, outcome.row_units, shop.settings.threshold)
    with step("editing for the mitigated model", expected_passes(kinds, classes)):
        return edit_table(Search(examiner, pools, kinds, passes_for(classes)).run(), kinds, mended.classes)
