"""A model's answers in a table: predicted classes, one column of scores, or a column for each class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from wcst.auditing.predictions import labels as labelling
from wcst.auditing.predictions.coding import (
    Coded,
    among,
    are_numbers,
    categories,
    class_names,
    few,
    places_among,
)
from wcst.auditing.predictions.naming import FILLER_WORDS, OUTPUT_WORDS, Namer
from wcst.auditing.predictions.order import check_numbering, fitting_reading
from wcst.balance.factor import FEW_VALUES
from wcst.errors import InputError
from wcst.spreadsheet.values import NOT_AVAILABLE

USUAL_THRESHOLD = 0.5


@dataclass(frozen=True)
class Answers:
    """Each row's true and predicted class, which have the same names."""

    labels: Coded
    predicted: Coded
    scores: np.ndarray | None = None
    """A column a class or, for two classes, only the second's. Only the order within a column counts."""
    notes: list[str] = field(default_factory=list)


def read_answers(
    label: pd.Series, outputs: pd.DataFrame, classes: Sequence[Any] | None, threshold: float | None
) -> Answers:
    check_threshold(threshold)
    labels, first = categories(label), outputs.iloc[:, 0]
    if classes is None and labelling.is_quantity(labels):
        raise labelling.refuse_regression(str(label.name))
    one_score = outputs.shape[1] == 1 and (threshold is not None or _holds_scores(first, labels))
    said = categories(first) if outputs.shape[1] == 1 and not one_score else None

    marks = _marks(labels, said, max(outputs.shape[1], 2), classes)
    labels = labelling.without(labels, marks)
    names = class_names(labels, classes)
    if len(names) < 2:
        raise InputError(
            f"Column {label.name!r} holds {'one class' if names else 'no label'}. Name the column of true "
            "classes, or list all the model's classes with --classes."
        )
    labels = among(labels, names)
    notes = [labelling.marks_note(marks, f"column {label.name!r}", classes is not None)] if marks else []
    if said is not None:
        absent = [name for name in said.names if name.lower() in NOT_AVAILABLE or name in marks]
        said = labelling.without(said, set(absent) - set(names))
        if classes is None and _estimates_a_quantity(labels, said):
            raise labelling.refuse_regression(str(label.name))
        return Answers(
            labels, _predicted_classes(first, said, labels, classes is not None, notes), None, notes
        )
    if one_score:
        return _from_one_score(first, labels, str(label.name), threshold, notes)
    return _from_scores(outputs, labels, classes is not None, threshold, notes)


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not math.isfinite(threshold):
        raise InputError(f"--threshold {threshold} is no number. Give one such as 0.5.")


def _check_within(threshold: float, lowest: float, highest: float) -> None:
    if not lowest < threshold <= highest:
        raise InputError(
            f"--threshold {threshold:g} would give every row the same class, since the scores run from "
            f"{lowest:g} to {highest:g}. Give one in between."
        )


def check_threshold_fits(threshold: float | None, classes: int) -> None:
    if threshold is not None and classes > 2:
        raise InputError(f"--threshold is for two classes, and there are {classes}. Leave it out.")


def _holds_scores(column: pd.Series, labels: Coded) -> bool:
    """Numbers with a fraction, unless the classes are called that."""
    numbers = pd.to_numeric(pd.Series(column.dropna().unique()[:1000], dtype=object), errors="coerce")
    fractions = numbers[numbers % 1 > 0]
    if fractions.empty or numbers.isna().mean() > 0.5:
        return False
    named = pd.to_numeric(pd.Series(labels.names, dtype=object), errors="coerce")
    return bool(fractions.isin(named).mean() < 0.5)


def _marks(labels: Coded, said: Coded | None, outputs: int, classes: Sequence[Any] | None) -> list[str]:
    """The labels that stand for no label: they look so, and the model has no such class."""
    marks = labelling.marks_for_no_label(labels.names)
    if classes is not None:
        return labelling.not_among(marks, classes)
    if said is None:
        return marks if len(labels.names) > outputs else []
    return [mark for mark in marks if not _is_predicted(mark, labels, among(said, labels.names))]


def _is_predicted(mark: str, labels: Coded, predicted: Coded) -> bool:
    place = labels.names.index(mark)
    marked, says = labels.codes == place, predicted.codes == place
    if not says.any() or mark.lower() not in NOT_AVAILABLE:
        return bool(says.any())
    # NA may be North America. But rows that lack both values do so without the mistakes that classes have.
    flawless = (marked == says).all() and (labels.codes != predicted.codes).any()
    return bool(says[marked].mean() > 2 * says[~marked].mean() and not flawless)


def _estimates_a_quantity(labels: Coded, said: Coded) -> bool:
    """Many numbers, such as ages, and predictions that come close to them and seldom meet them."""
    both = (labels.codes >= 0) & (said.codes >= 0)
    if len(labels.names) <= FEW_VALUES or not are_numbers([*labels.names, *said.names]) or not both.any():
        return False
    true, guess = (np.array(each.names, float)[each.codes[both]] for each in (labels, said))
    misses = np.abs(true - guess)
    if (misses == 0).mean() > 0.3 or pd.Series(guess - true).value_counts(normalize=True).iloc[0] > 0.3:
        return False  # Classes, or classes that are counted from another number.
    return bool(np.median(misses[misses > 0]) < 0.4 * true.std()) and not _in_text_order(labels, said, both)


def _in_text_order(labels: Coded, said: Coded, rows: np.ndarray) -> bool:
    numbers = among(said, [str(number) for number in range(len(labels.names))]).codes[rows]
    return bool((np.argsort(np.argsort(labels.names))[labels.codes[rows]] == numbers).mean() > 0.3)


def _predicted_classes(
    column: pd.Series, said: Coded, labels: Coded, listed: bool, notes: list[str]
) -> Coded:
    """Names of classes or, where the user has `listed` the classes, perhaps the outputs' numbers."""
    classes = labels.names
    places, numbers = places_among(said.names, classes), [str(number) for number in range(len(classes))]
    by_name, by_number = among(said, classes), Coded(among(said, numbers).codes, classes)
    could_be_numbers = set(said.names) <= set(numbers)
    if -1 not in places:
        if could_be_numbers and listed:
            return (by_name, by_number)[fitting_reading(labels, by_name, by_number, str(column.name), notes)]
        if could_be_numbers:
            check_numbering(labels, by_name, by_number)
        return by_name
    if could_be_numbers and listed:
        return by_number
    if could_be_numbers:
        way = "If these are the outputs' numbers, give the classes in that order with --classes."
    elif are_numbers(said.names) and len(classes) == 2:
        way = "If these are scores, say with --threshold from which score on the second class is predicted."
    else:
        way = "Spell it as the labels do, or list all the model's classes with --classes."
    row = column.index[np.argmax(said.codes == places.index(-1))]
    raise InputError(
        f"Row {row}, column {column.name!r}: the prediction {said.names[places.index(-1)]!r} is not one of "
        f"the classes ({few(classes)}). {way}{labelling.several_findings_hint(classes)}"
    )


def _numbers(column: pd.Series) -> np.ndarray:
    if not pd.api.types.is_numeric_dtype(column):
        text = column.astype("string").str.strip()
        numbers = pd.to_numeric(text, errors="coerce")
        odd = (numbers.isna() & text.notna() & ~text.str.lower().isin(NOT_AVAILABLE)).to_numpy()
        if odd.any():
            raise InputError(
                f"Row {column.index[odd.argmax()]}, column {column.name!r}: {text.iloc[odd.argmax()]!r} is "
                "no score. Correct or empty it. Predicted classes need one column, and no --threshold."
            )
        column = numbers
    return column.to_numpy(float, na_value=np.nan)


def _from_one_score(
    column: pd.Series, labels: Coded, label: str, threshold: float | None, notes: list[str]
) -> Answers:
    scores, classes = _numbers(column), labels.names
    known = scores[~np.isnan(scores)]
    are_chances = bool(((known >= 0) & (known <= 1)).all())
    if len(classes) > 2:
        if are_numbers(classes) and (not are_chances or len(classes) > FEW_VALUES):
            raise labelling.refuse_regression(label)
        raise InputError(
            f"One column of scores serves two classes, and column {label!r} has {len(classes)} "
            f"({few(classes)}). Give a column for each class, as in --predictions p_cat,p_dog. A regression "
            f"cannot be audited.{labelling.several_findings_hint(classes)}"
        )
    if threshold is None and not are_chances:
        raise InputError(
            f"The scores in column {column.name!r} run from {known.min():g} to {known.max():g}, so they are "
            "no probabilities. Say with --threshold where the second class begins: for logits, at 0."
        )
    if threshold is not None and len(known):
        _check_within(threshold, *((0, 1) if are_chances else (known.min(), known.max())))
    threshold = USUAL_THRESHOLD if threshold is None else threshold
    named, rest = Namer(classes).named(column.name)
    own = 0 if named == 0 and set(rest) <= OUTPUT_WORDS | FILLER_WORDS and classes[0][0] != "-" else 1
    notes.append(
        f"Column {column.name!r} was taken as the score of {classes[own]}, which is predicted at "
        f"{threshold:g} or above."
    )
    predicted = np.where(np.isnan(scores), -1, np.where(scores >= threshold, own, 1 - own))
    return Answers(labels, Coded(predicted, classes), (scores if own else -scores)[:, None], notes)


def _from_scores(
    outputs: pd.DataFrame, labels: Coded, listed: bool, threshold: float | None, notes: list[str]
) -> Answers:
    """A column is named after its class, as in p_cat, or else has its output's number or place."""
    columns, classes = [str(name) for name in outputs], labels.names
    if len(columns) != len(classes):
        raise InputError(
            f"There are {len(columns)} columns of scores for {len(classes)} classes ({few(classes)}). Give "
            "one for each, or list all the model's classes with "
            f"--classes.{labelling.several_findings_hint(classes)}"
        )
    by_name = _named_after(columns, classes)
    if by_name is None and not listed:
        raise InputError(
            f"The columns {few(columns)} are not named after the classes ({few(classes)}). "
            "Give the class of each, in the same order, with --classes."
        )
    values = np.empty(outputs.shape, order="F")
    for place, (_, column) in enumerate(outputs.items()):
        values[:, place] = _numbers(column)
    complete, best = ~np.isnan(values).any(1), values.argmax(1)

    def predicted(places: Sequence[int]) -> Coded:
        return Coded(np.where(complete, np.array(places)[best], -1), classes)

    numbered = (_named_after(columns, [str(n + start) for n in range(len(classes))]) for start in (0, 1))
    by_number = next(filter(None, numbered), None)
    places = by_name or by_number or list(range(len(classes)))
    if by_name and by_number and listed:
        readings = predicted(by_name), predicted(by_number)
        places = (by_name, by_number)[fitting_reading(labels, *readings, few(columns, 2), notes)]
    elif by_name and by_number:
        check_numbering(labels, predicted(by_name), predicted(by_number))
    if places != sorted(places):
        values = values[:, np.argsort(places)]
    return with_scores(labels, predicted(places), values, threshold, notes)


def _named_after(columns: list[str], classes: list[str]) -> list[int] | None:
    """Each column's class, if the names differ in just that."""
    start, end = _shared_letters(columns), _shared_letters([name[::-1] for name in columns])
    # The classes' names may begin or end alike themselves, as cat and cow do.
    for left in range(start + 1):
        for right in range(end + 1):
            places = places_among([name[left : len(name) - right] for name in columns], classes)
            if sorted(places) == list(range(len(classes))):
                return places
    namer = Namer(classes)
    named = [namer.named(name)[0] for name in columns]  # Such as p_golden_retriever for "Golden retriever".
    places = [place for place in named if place is not None]
    return places if sorted(places) == list(range(len(classes))) else None


def _shared_letters(names: list[str]) -> int:
    """How many all the names begin with."""
    return sum(1 for _ in takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False)))


def with_scores(
    labels: Coded,
    predicted: Coded,
    values: np.ndarray,
    threshold: float | None,
    notes: list[str],
    are_logits: bool = False,
) -> Answers:
    """`values` has a probability or a logit for each class, in the classes' order."""
    check_threshold_fits(threshold, len(labels.names))
    answered = predicted.codes >= 0
    sums = values.sum(1)[answered]
    lowest, highest = (end(values, axis=None, initial=0) for end in (np.fmin.reduce, np.fmax.reduce))
    in_per_cent = bool((np.abs(sums - 100) < 2).all())
    are_logits = are_logits or lowest < 0 or (highest > 1 and not in_per_cent)
    if are_logits:
        np.clip(values, -1e30, 1e30, out=values)
    if len(labels.names) > 2:
        # A logit means nothing until it is set against the others of its row.
        for start in range(0, len(values) if are_logits else 0, 65_536):
            part = values[start : start + 65_536]
            part[:] = special.log_softmax(part, axis=1)
        return Answers(labels, predicted, values, notes)
    margin = values[:, 1] - values[:, 0]
    if threshold is not None:
        if are_logits and not 0 < threshold < 1:
            raise InputError("With a logit for each class, --threshold is a probability. Give one under 1.")
        if not are_logits:
            _check_within(threshold, 0, 100 if in_per_cent else 1)
        reached = margin >= special.logit(threshold) if are_logits else values[:, 1] >= threshold
        predicted = Coded(np.where(answered, reached, -1), labels.names)
    # Beside a probability near 1, the difference would lose the small one's digits.
    complementary = not are_logits and bool((np.abs(sums - 1) < 0.02).all())
    return Answers(labels, predicted, (values[:, 1] if complementary else margin)[:, None], notes)
