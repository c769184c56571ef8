"""Whether the model's outputs fit the labels far better in another order or numbering."""

import csv
import io
import shlex
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from wcst.auditing.predictions.coding import Coded, few
from wcst.auditing.predictions.shift import auc, auc_interval
from wcst.errors import InputError

GIVEN, OWN = "as given", "the model's own"
SORTED, BY_VALUE, AS_LABELS = "sorted as ImageFolder sorts", "sorted as numbers", "in the order of --label"
_FAR_BETTER = 0.5
_SURELY = 4
_MOST_CLASSES = 5000


def likely_order(labels: Coded, predicted: Coded) -> np.ndarray | None:
    """Each output's class, if that would mend most of the mistakes in the classes that it moves."""
    size, classes, said = len(labels.names), labels.codes, predicted.codes
    if size > _MOST_CLASSES or (order := _best_order(classes, said, size)) is None:
        return None
    rows = np.bincount(classes, minlength=size)
    moved = np.flatnonzero((order != np.arange(size)) & (rows > 0))
    if not len(moved):
        return None

    def mended(reordered: np.ndarray) -> float:
        """The gain in the moved classes' mean accuracy."""
        return (((reordered == classes) * 1 - (said == classes)) / rows[classes]).sum() / len(moved)

    wrong = (np.bincount(classes, said != classes, size)[moved] / rows[moved]).mean()
    noise = np.sqrt((1 / rows[moved]).sum()) / len(moved)
    if (gain := mended(order[said])) < max(_FAR_BETTER * wrong, _SURELY * noise):
        return None
    # With few rows a class, some order always fits. A true one also mends rows that it was not found on.
    odd, reordered = pd.Series(classes).groupby(classes).cumcount().to_numpy() % 2 == 1, said.copy()
    for half in (odd, ~odd):
        if (of_others := _best_order(classes[~half], said[~half], size)) is not None:
            reordered[half] = of_others[said[half]]
    return order if mended(reordered) >= gain / 2 else None


def _best_order(classes: np.ndarray, said: np.ndarray, size: int) -> np.ndarray | None:
    """None if the present one is plainly the best."""
    confusion = sparse.coo_array((np.ones(len(classes)), (said, classes)), (size, size)).toarray()
    # By each class's share, since a model that always says the commonest class is not out of order.
    recall = confusion / np.maximum(confusion.sum(0), 1)
    if (recall.argmax(0) == np.arange(size))[confusion.sum(0) > 0].all():
        return None
    from scipy.optimize import linear_sum_assignment  # Slow to import, and seldom needed.

    return linear_sum_assignment(recall + 1e-9 * np.eye(size), maximize=True)[1]


def better_order(labels: Coded, predicted: Coded) -> str | None:
    """The likely order in words, if there is one."""
    if (order := likely_order(labels, predicted)) is None:
        return None
    now, then = (np.mean(answers == labels.codes) for answers in (predicted.codes, order[predicted.codes]))
    option = _classes_option(labels.names[place] for place in order)
    return f"The model scores {now:.0%} as it is, and {then:.0%} with {option}"


def _classes_option(names: Iterable[str]) -> str:
    csv.writer(line := io.StringIO(), lineterminator="").writerow(names)
    return f"--classes {shlex.quote(line.getvalue())}"


def _lead(labels: Coded, first: Coded, second: Coded) -> tuple[float, float, float]:
    """The accuracy under two readings of the predictions, and the second's lead in standard errors."""
    rows = (labels.codes >= 0) & (first.codes >= 0)
    right = [reading.codes[rows] == labels.codes[rows] for reading in (first, second)]
    lead = (int(right[1].sum()) - int(right[0].sum())) / np.sqrt(max((right[0] != right[1]).sum(), 1))
    return right[0].sum() / max(rows.sum(), 1), right[1].sum() / max(rows.sum(), 1), float(lead)


def fitting_reading(labels: Coded, by_name: Coded, by_number: Coded, column: str, notes: list[str]) -> int:
    """0 if predictions that are numbers name the classes, and 1 if they count the model's outputs."""
    if np.array_equal(by_name.codes, by_number.codes):
        return 0
    as_names, as_numbers, lead = _lead(labels, by_name, by_number)
    both = f"{as_names:.0%} right as the classes' names, and {as_numbers:.0%} as places in --classes"
    if abs(lead) < 2:
        raise InputError(
            f"The numbers in {column} are {both}, so it is not plain which they are. If they are names, list "
            "the classes in the order of their values. Else write the names in their place."
        )
    notes.append(
        f"The numbers in {column} were taken as {'places' if lead > 0 else 'names'}: they are {both}."
    )
    return int(lead > 0)


def check_numbering(labels: Coded, by_name: Coded, by_number: Coded) -> None:
    """Stop if the predictions count folders as ImageFolder does, where output 2 is the class 10."""
    in_text_order = np.append(np.argsort(labels.names), -1)
    now, then, lead = _lead(labels, by_name, Coded(in_text_order[by_number.codes], labels.names))
    if lead > _SURELY and then - now > _FAR_BETTER * (1 - now) / 2:
        raise InputError(
            "The predictions seem to be the outputs' numbers, with the classes sorted as text, as "
            f"ImageFolder sorts them. The model scores {now:.0%} as it is, and {then:.0%} with "
            f"{_classes_option(sorted(labels.names))}. Give that order, or confirm the present one with "
            "--classes."
        )


def check_direction(labels: Coded, scores: np.ndarray, column: str) -> None:
    """Stop if the only column of scores is surely that of the other class."""
    rows = (labels.codes >= 0) & ~np.isnan(scores)
    second = labels.codes[rows] == 1
    if second.all() or not second.any():
        return
    found = auc(scores[rows], second)
    if auc_interval(found, labels[rows], None)[1] < 0.4:
        raise InputError(
            f"Column {column!r} seems to be the score of the other class: its AUC is {found:.2f}. It is "
            f"taken as that of the second, so give {_classes_option(labels.names[::-1])}, or confirm the "
            f"present order with {_classes_option(labels.names)}."
        )


def check_finding_order(labels: Mapping[str, Coded], scores: np.ndarray) -> None:
    """Stop if the outputs, a column of `scores` each, tell the findings far better in another order."""
    from scipy.optimize import linear_sum_assignment

    aucs, errors = np.full((len(labels), len(labels)), 0.5), np.zeros(len(labels))
    for place, finding in enumerate(labels.values()):
        known, counts = finding.codes >= 0, np.bincount(finding.codes[finding.codes >= 0], minlength=2)
        if counts.all():
            aucs[:, place] = [auc(output[known], finding.codes[known] == 1) for output in scores.T]
            errors[place] = np.sqrt((1 / counts).sum() / 12)
    outputs, order = linear_sum_assignment(aucs + 1e-9 * np.eye(len(labels)), maximize=True)
    if not (moved := outputs[order != outputs]).size:
        return
    now, then = aucs[moved, moved].mean(), aucs[moved, order[moved]].mean()
    if then - now > max(_FAR_BETTER * (1 - now), _SURELY * np.linalg.norm(errors[moved]) / len(moved)):
        names = list(labels)
        raise InputError(
            f"The model's outputs seem to be in another order than {few(names)}. Their AUC is {now:.2f} as "
            f"it is, and {then:.2f} with {_classes_option(names[place] for place in order)}. Give that "
            "order, or confirm the present one with --classes."
        )


def check_order(labels: Coded, predicted: Coded, trained: np.ndarray, order: str) -> None:
    """Stop if another order fits far better.

    The training rows tell best: elsewhere a shortcut can swap classes.
    """
    answered = predicted.codes >= 0
    rows = answered & trained if (answered & trained).any() else answered
    if not trained.any() and order not in (SORTED, BY_VALUE):
        return  # The audit's notes will say it.
    if rows.any() and (other := better_order(labels[rows], predicted[rows])):
        raise InputError(
            f"The model's outputs seem to be in another order than {few(labels.names)} ({order}). {other}. "
            + (
                "Give that order."
                if trained.any()
                else "Give that order, or confirm the present one with --classes."
            )
        )
