"""What a column's name says."""

import re
from collections.abc import Sequence
from typing import Any

# fmt: off
PREDICTION_WORDS = frozenset([
    "pred", "preds", "predict", "predicted", "prediction", "predictions", "yhat", "hat", "argmax",
    "prob", "probs", "proba", "probability", "probabilities", "logprob", "logit", "logits",
    "softmax", "sigmoid",
])
OUTPUT_WORDS = PREDICTION_WORDS | {
    "p", "pr", "score", "scores", "output", "outputs", "out", "likelihood",
    "conf", "confidence", "certainty", "uncertainty", "entropy", "loss", "correct", "wrong", "error",
}
LABEL_WORDS = frozenset(["label", "labels", "class", "target", "category", "truth", "y", "gt"])
FILLER_WORDS = LABEL_WORDS | {
    "is", "has", "of", "the", "model", "top", "max", "log", "true", "raw", "mean", "idx", "index", "id",
    "name", "column",
}
# fmt: on


def words(name: Any) -> list[str]:
    """PatientID, patient_id and "patient id" have the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def without(name: list[str], part: list[str]) -> list[str] | None:
    """A name's other words, or None if it does not hold those of `part`."""
    for start in range(len(name) - len(part) + 1 if part else 0):
        if name[start : start + len(part)] == part:
            return name[:start] + name[start + len(part) :]
    return None


class Namer:
    """Tells which of some classes or findings a column is named after."""

    def __init__(self, names: Sequence[Any]) -> None:
        self._words = [words(name) for name in names]

    def named(self, column: Any) -> tuple[int | None, list[str]]:
        """The place of the longest name within the column's, if there is just one; and its other words."""
        own = words(column)
        rests = {place: without(own, part) for place, part in enumerate(self._words) if set(part) <= set(own)}
        held = sorted((len(rest), place, rest) for place, rest in rests.items() if rest is not None)
        if not held or (len(held) > 1 and held[0][0] == held[1][0]):
            return None, own
        return held[0][1], held[0][2]
