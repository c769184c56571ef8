"""Whether the model's outputs fit the labels far better in another order."""

import csv
import io
import shlex

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from wcst.auditing.coding import Coded, few
from wcst.errors import InputError

GIVEN, SORTED, OWN = "as given", "sorted as ImageFolder sorts", "the model's own"
_FAR_BETTER = 0.5
_SURELY = 4
_MOST_CLASSES = 5000


def likely_order(labels: Coded, predicted: Coded) -> np.ndarray | None:
    """Each output's class, if that would mend most of the mistakes in the classes that it moves."""
    size = len(labels.names)
    if size > _MOST_CLASSES:
        return None
    ones = np.ones(len(labels.codes))
    confusion = sparse.coo_array((ones, (predicted.codes, labels.codes)), (size, size)).toarray()
    # By each class's share, since a model that always says the commonest class is not out of order.
    recall = confusion / np.maximum(confusion.sum(0), 1)
    outputs, order = linear_sum_assignment(recall + 1e-9 * np.eye(size), maximize=True)
    moved = np.flatnonzero((order != outputs) & (confusion.sum(0) > 0))
    if not len(moved):
        return None
    now, then = recall[moved, moved], recall[np.argsort(order)[moved], moved]
    noise = np.sqrt((1 / confusion.sum(0)[moved]).sum()) / len(moved)
    gain = then.mean() - now.mean()
    return order if gain >= max(_FAR_BETTER * (1 - now.mean()), _SURELY * noise) else None


def better_order(labels: Coded, predicted: Coded) -> str | None:
    """The likely order in words, if there is one."""
    if (order := likely_order(labels, predicted)) is None:
        return None
    csv.writer(line := io.StringIO(), lineterminator="").writerow(labels.names[place] for place in order)
    now, then = (np.mean(answers == labels.codes) for answers in (predicted.codes, order[predicted.codes]))
    return (
        f"The model scores {now:.0%} as it is, and {then:.0%} with --classes {shlex.quote(line.getvalue())}"
    )


def check_order(labels: Coded, predicted: Coded, trained: np.ndarray, order: str) -> None:
    """Stop if another order fits far better.

    The training rows tell best: elsewhere a shortcut can swap classes.
    """
    answered = predicted.codes >= 0
    rows = answered & trained if (answered & trained).any() else answered
    if not trained.any() and order != SORTED:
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
