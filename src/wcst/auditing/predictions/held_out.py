"""Which rows an audit scores."""

import numpy as np
import pandas as pd

from wcst.auditing.predictions.coding import Coded, rows_of
from wcst.data.split_column import TEST, TRAIN, VALIDATION, held_out
from wcst.errors import InputError

VALIDATION_INSTEAD = "The test rows have no {}, so the validation rows were scored."
_TOO_MANY_ALIKE = 20


def scored_rows(
    parts: pd.Series | None, labels: Coded, predicted: Coded, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are scored, and which were trained on."""
    present = {"label": labels.codes >= 0, "prediction": predicted.codes >= 0}
    if parts is None:
        notes.append("There is no split, so every row is taken as held out. Name one if the model saw some.")
        rows, trained = np.ones(len(labels.codes), bool), np.zeros(len(labels.codes), bool)
    else:
        check_held_out(parts, f"Column {parts.name!r}")
        rows, trained = held_out(parts).to_numpy(), (parts == TRAIN).to_numpy() & present["label"]
        validation = (parts == VALIDATION).to_numpy()
        for what, has in present.items():
            if not (rows & has).any() and (validation & has).any():
                notes.append(VALIDATION_INSTEAD.format(what))
                rows = validation
        if unmarked := int(parts.isna().sum()):
            notes.append(f"Left out for want of a split: {rows_of(unmarked)}.")
    for what, has in present.items():
        if lacking := int((rows & ~has).sum()):
            notes.append(f"Left out for want of a {what}: {rows_of(lacking)}.")
        if not (rows := rows & has).any():
            raise InputError(
                " ".join([f"No held-out row has a {what}. Fill them in, or name another column.", *notes])
            )
    return rows, trained


def check_held_out(parts: pd.Series, where: str) -> None:
    if not held_out(parts).any():
        raise InputError(
            f"{where} has no held-out rows, and training rows cannot show a shortcut. "
            "Add rows that the model has not seen, marked test or validation."
        )


def check_test_labels(parts: pd.Series, labels: Coded) -> None:
    """Competitions fill the labels that they withhold with one value, which may be a class's."""
    test = (parts == TEST).to_numpy()
    own, others = (labels.codes[rows & (labels.codes >= 0)] for rows in (test, ~test))
    if len(own) < _TOO_MANY_ALIKE or np.ptp(own) or not len(others):
        return
    if np.mean(others == own[0]) ** len(own) < 1e-4:  # A rare finding may be absent by chance.
        raise InputError(
            f"All {len(own):,} test rows have the label {labels.names[own[0]]!r}, as if theirs were "
            "withheld. Empty those cells, and any validation rows are scored. If the label is right, "
            "confirm it by listing the classes with --classes."
        )
