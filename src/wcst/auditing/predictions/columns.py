"""Which of a table's other columns are cues, and which names the patient or is the model's own output."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.predictions.answers import Answers
from wcst.auditing.predictions.coding import Coded, categories, is_measurement, places_among
from wcst.auditing.predictions.cues import MOST_GROUPS
from wcst.auditing.predictions.groups import THIN
from wcst.auditing.predictions.naming import (
    FILLER_WORDS,
    LABEL_WORDS,
    OUTPUT_WORDS,
    PREDICTION_WORDS,
    Namer,
    words,
)
from wcst.auditing.predictions.shift import auc
from wcst.figures.titles import listed

AN_OUTPUT = "a model's output"
# fmt: off
_UNITS = (
    "patient", "subject", "participant", "person", "individual", "identity", "owner", "user", "speaker",
    "donor", "animal", "video", "clip", "sequence", "case", "study", "exam", "series", "slide", "lesion",
    "mrn", "pid",
)
_ID_WORDS = frozenset(["id", "ids", "uid", "uuid", "guid", "identifier"])
_NUMBERING_WORDS = _ID_WORDS | {"no", "nr", "num", "number", "name", "code", "key", "idx", "index"}
# Where a picture was made is the commonest shortcut of all, and a group is not examined.
_SOURCES = frozenset([
    "site", "hospital", "clinic", "center", "centre", "institution", "lab", "location", "source",
    "scanner", "camera", "device", "machine", "sensor",
])
# fmt: on
_FEWEST_UNITS = 20
_SAMPLE = 20_000
_MOST_CLASSES_TRIED = 20


def find_group(columns: Mapping[Any, pd.Series], labels: Sequence[Coded]) -> Any:
    """The column that names a patient or the like, whose rows are not independent. Of several, the widest."""
    units = [name for name, column in columns.items() if _names_units(column, labels)]
    return min(units, key=lambda name: (not _unit_word(name), columns[name].nunique()), default=None)


def group_note(name: Any) -> str:
    return (
        f"Column {name!r} was taken as the group, so rows that share a value there count as one. Name "
        "another with --group, or examine this one with --cues."
    )


def _unit_word(name: Any) -> bool:
    rest = "".join(word for word in words(name) if word not in _NUMBERING_WORDS and not word.isdigit())
    return rest.removesuffix("id") in _UNITS or rest.removesuffix("s") in _UNITS or rest in _UNITS


def _names_units(column: pd.Series, labels: Sequence[Coded]) -> bool:
    name = words(column.name)
    is_id = bool(name) and name[-1] in _ID_WORDS and not {*name} & (_SOURCES | LABEL_WORDS | OUTPUT_WORDS)
    if not (is_id or _unit_word(column.name)):
        return False
    try:
        repeated = int((column.value_counts() > 1).sum())
    except TypeError:
        return False
    return repeated >= _FEWEST_UNITS and not any(_one_to_one(column, label) for label in labels)


def _one_to_one(column: pd.Series, other: Coded) -> bool:
    step = len(column) // _SAMPLE + 1
    codes = pd.DataFrame({"own": pd.factorize(column.iloc[::step])[0], "other": other.codes[::step]})
    met = codes[(codes >= 0).all(axis=1)].drop_duplicates()
    return len(met) > 1 and met["own"].is_unique and met["other"].is_unique


def why_no_cue(column: pd.Series, labels: Mapping[Any, Coded]) -> str | None:
    """Why a column is passed over when the user names no cues. `labels` are by their columns' names."""
    if column.dtype.kind == "f" and is_measurement(column) and (column.iloc[:1000] % 1 > 0).any():
        return None  # Counting a million distinct values would take longer than examining them.
    try:
        values, distinct = column.count(), column.nunique()
    except TypeError:
        return "lists"
    if distinct + (values < len(column)) < 2:
        return "only one value"
    if _names_units(column, list(labels.values())) and (_unit_word(column.name) or distinct * THIN > values):
        return "ids"
    for name, label in labels.items():
        if {*words(column.name)} & (LABEL_WORDS | {*words(name)}) and _one_to_one(column, label):
            return "the label in another spelling"
    if is_measurement(column):
        counts = column.dtype.kind in "iu" and distinct == values
        return "a running number" if counts and column.max() - column.min() < 1.25 * values else None
    classes = max((len(label.names) for label in labels.values()), default=1)
    if distinct > max(values / 2, 10) or distinct * classes > MOST_GROUPS:
        return "too many values"
    return None


def output_columns(columns: Mapping[Any, pd.Series], answers: Mapping[Any, Answers]) -> list[Any]:
    """Those that are named as a model's output and behave as one. `answers` are by their labels' names.

    A column that only reproduces the predictions may be the very shortcut, and one that is only called
    a score may be any measurement.
    """
    found = []
    for label, each in answers.items():
        namer, answered = Namer(each.labels.names), np.flatnonzero(each.predicted.codes >= 0)
        rows = answered[:: len(answered) // _SAMPLE + 1]
        for name, column in columns.items():
            named, rest = namer.named(name)
            if named is None and len(answers) > 1 and (about := Namer([label]).named(name))[0] == 0:
                named, rest = 1, about[1]
            if named is None and not {*rest} & OUTPUT_WORDS:
                continue
            if _is_output(column.iloc[rows], named, rest, each.labels[rows], each.predicted[rows]):
                found.append(name)
    return list(dict.fromkeys(found))


def _is_output(
    column: pd.Series, named: int | None, rest: list[str], labels: Coded, predicted: Coded
) -> bool:
    """`named` is the class that its name holds, and `rest` are the other words."""
    plain = all(word in OUTPUT_WORDS or word in FILLER_WORDS or word.isdigit() for word in rest)
    has_word = bool({*rest} & OUTPUT_WORDS)
    if not (plain or has_word) and (not is_measurement(column) or labels.names[named or 0].isdigit()):
        return False  # Such as dog_collar or site_1.
    if not len(column) or column.isna().all() or pd.api.types.is_list_like(column.dropna().iloc[0]):
        return False
    right = Coded((labels.codes == predicted.codes).astype(int), ["wrong", "right"])
    if not is_measurement(column):
        if _one_to_one(column, predicted) or (plain and _one_to_one(column, right)):
            return True
        # Another model's answer, or this one's second choice.
        if {*rest} & PREDICTION_WORDS and -1 not in places_among(categories(column).names, labels.names):
            return True
    if column.dtype.kind not in "iufb":
        return False
    if {*rest} & PREDICTION_WORDS:
        needed = 0.75 if plain else 0.9
    else:
        needed = 0.75 if plain and (named is not None or is_measurement(column)) else 0.99
    commonest = np.argsort(-np.bincount(predicted.codes))[:_MOST_CLASSES_TRIED]
    tried = commonest if named is None else [named]
    told = [_tells(column, predicted.codes == place) for place in tried]
    if all(each is None for each in told):
        return plain or bool({*rest} & PREDICTION_WORDS)  # The predictions give nothing to compare it with.
    if max(each or 0 for each in told) >= needed:
        return True
    # A confidence or a loss tells the mistakes from the rest, and not one class from another.
    return plain and named is None and (_tells(column, right.codes == 1) or 0) >= 0.6


def _tells(column: pd.Series, marked: np.ndarray) -> float | None:
    """The AUC, in whichever direction, with which the column tells the marked rows from the rest."""
    values = column.to_numpy(float, na_value=np.nan)
    values, marked = values[~np.isnan(values)], marked[~np.isnan(values)]
    if marked.all() or not marked.any():
        return None
    return 0.5 + abs(auc(values, marked) - 0.5)


def passed_over(reasons: Mapping[Any, str | None]) -> list[str]:
    return [
        f"Not examined: {listed([name for name in reasons if reasons[name] == reason], most=8)} ({reason}). "
        "Name a column among the cues to examine it."
        for reason in dict.fromkeys(filter(None, reasons.values()))
    ]
