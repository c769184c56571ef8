"""Trying each remedy, choosing one, and checking that it has helped."""

import numpy as np
import pandas as pd

from wcst.auditing.edits.examiner import Examiner
from wcst.auditing.edits.kinds import Edit
from wcst.auditing.edits.pairs import make_pools
from wcst.auditing.edits.search import Found, search
from wcst.auditing.edits.trying import edit_table
from wcst.auditing.inputs.picture import Gallery
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.predictions.result import Mending
from wcst.auditing.remedies.choice import compare_remedies, has_helped
from wcst.auditing.remedies.fitting import Inapplicable, Workshop, apply_remedy, copy_of
from wcst.auditing.remedies.targets import CHOOSE, TEST
from wcst.auditing.settings import MOST_PASSES, PASSES_FOR_TWO_CLASSES
from wcst.auditing.steps import step
from wcst.networks.training.weights import portable


def mend(
    model: Classifier, shop: Workshop, remedies: list[str], kinds: list[Edit], edits: pd.DataFrame
) -> Mending:
    """The model stays as it is. `edits` is its table of edits."""
    rows, scored = shop.rows.copy(), shop.of_role(CHOOSE, TEST)
    edited = rows["edit"].notna()
    rows.loc[edited, "predicted"] = shop.predicted(model, rows[edited])
    tried, weights = {}, {}
    for name in remedies:
        try:
            with step(f"trying the remedy {name}", shop.passes(name)):
                mended = apply_remedy(name, model, shop)
                answers = {"case": scored["case"], "predicted": shop.predicted(mended, scored)}
        except Inapplicable as reason:
            tried[name] = pd.DataFrame({"remedy": [name], "not_tried": str(reason)})
        else:
            tried[name] = pd.DataFrame({"remedy": name, **answers, "not_tried": None})
            weights[name] = portable(mended.module.state_dict())
            del mended

    table = compare_remedies(rows, tried.values())
    chosen = table.loc[table["chosen"], "remedy"].item()
    if chosen == "none":
        return Mending(table.assign(helped=False), edit_table(Found(), []), weights)
    mended = copy_of(model)
    mended.module.load_state_dict(weights[chosen])
    after = _edits_again(mended, rows[~edited], tried[chosen], shop.gallery, kinds, shop.settings.threshold)
    return Mending(table.assign(helped=table["chosen"] & has_helped(table, edits, after)), after, weights)


def _edits_again(
    mended: Classifier,
    rows: pd.DataFrame,
    answers: pd.DataFrame,
    gallery: Gallery,
    kinds: list[Edit],
    threshold: float | None,
) -> pd.DataFrame:
    """The whole search anew, on pictures that the remedy was not fitted on."""
    rows = rows.assign(right=rows["case"].map(answers.set_index("case")["predicted"]) == rows["class"])
    by_row = rows.set_index("row").reindex(range(rows["row"].max() + 1))
    labels, units = (by_row[name].fillna(0).to_numpy(np.int64) for name in ("class", "unit"))
    right, trained = (by_row[name].eq(True).to_numpy() for name in ("right", "seen"))
    passes = PASSES_FOR_TWO_CLASSES if len(mended.classes) == 2 else MOST_PASSES
    examiner = Examiner(mended, gallery, units, threshold)
    with step("editing for the mended model", passes):
        found = search(examiner, *make_pools(labels, right, trained, units), kinds, passes, spare=0)
    return edit_table(found, mended.classes)
