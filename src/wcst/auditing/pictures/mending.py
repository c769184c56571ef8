"""From the remedies' answers to a mended model, if there is one."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from wcst.auditing.pictures.choice import compare_remedies, has_helped
from wcst.auditing.pictures.classifier import Classifier
from wcst.auditing.pictures.edits.examiner import Examiner
from wcst.auditing.pictures.edits.kinds import Edit
from wcst.auditing.pictures.edits.pairs import make_pools
from wcst.auditing.pictures.edits.search import Found, search
from wcst.auditing.pictures.edits.tables import edit_table
from wcst.auditing.pictures.gallery import Gallery
from wcst.auditing.pictures.remedies import predicted
from wcst.auditing.settings import MOST_PASSES, PASSES_FOR_TWO_CLASSES


def choose_and_check(
    rows: pd.DataFrame,
    tried: Sequence[pd.DataFrame],
    model_of: Callable[[str], Classifier],
    gallery: Gallery,
    kinds: list[Edit],
    edits: pd.DataFrame,
    threshold: float | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table of remedies, with whether one has `helped`; and the edits on the chosen one's model.

    `rows` are those of `remedy_rows`, and `edits` the audited model's. `model_of` loads the model that a
    remedy made, or for "none" the audited one.
    """
    rows = rows.copy()
    edited = rows["edit"].notna()
    if edited.any():
        rows.loc[edited, "predicted"] = predicted(model_of("none"), rows[edited], gallery, edits, threshold)
    remedies = compare_remedies(rows, tried)
    chosen = remedies.loc[remedies["chosen"], "remedy"].item()
    if chosen == "none":
        return remedies.assign(helped=False), edit_table(Found(), [])
    answers = next(each for each in tried if each["remedy"].iloc[0] == chosen)
    edits_after = _edits_again(model_of(chosen), rows[~edited], answers, gallery, kinds, threshold)
    return remedies.assign(helped=remedies["chosen"] & has_helped(remedies, edits, edits_after)), edits_after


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
    found = search(examiner, *make_pools(labels, right, trained, units), kinds, passes, spare=0)
    return edit_table(found, mended.classes)
