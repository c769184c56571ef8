"""What a column of labels holds: classes, marks for a label that is not there, or no classes at all."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from wcst.auditing.predictions.coding import Coded, are_numbers, few, places_among, spell
from wcst.balance.factor import FEW_VALUES
from wcst.errors import InputError
from wcst.spreadsheet.values import NOT_AVAILABLE

_NO_LABEL = re.compile(
    r"[-–—?._*]+|#n/a|\\n|nil|missing|withheld|hidden|redacted|masked|tbd|todo|pending|undefined|unsup"
    r"|(un|no|not|non)[ _-]?(label+(ed|s)?|annotated|sorted|assigned|available|given|provided)([ _-]\w+)?"
)
_PERHAPS_NO_LABEL = re.compile(r"none|unknown|unk|uncertain|unsure|unclear|unclassified|ignored?|test")
_NO_NUMBER = ("99", "255", "999", "9999", "99999")
_NO = ("0", "-1", "false", "f", "no", "n", "absent", "negative", "neg")
_YES = ("1", "+1", "true", "t", "yes", "y", "present", "positive", "pos")


def marks_for_no_label(names: Sequence[str], doubtful_too: bool = True) -> list[str]:
    """Those that usually stand for a label that is missing or withheld. Doubtful ones are often classes."""
    marks = [name for name in names if name.lower() in NOT_AVAILABLE or _NO_LABEL.fullmatch(name.lower())]
    if doubtful_too:
        marks += [name for name in names if _PERHAPS_NO_LABEL.fullmatch(name.lower())]
    rest = [name for name in names if name not in marks]
    negative = [name for name in rest if re.fullmatch(r"-(1|100|9+)", name)]
    others = [name for name in rest if name not in negative]
    if not any(name.startswith("-") for name in others):
        marks += negative
    # 255 is a mark beside the classes 0 to 9, and a class beside 254.
    if all(name.isdecimal() for name in others):
        largest = max((int(name) for name in others if name not in _NO_NUMBER), default=0)
        if largest <= len(others):
            marks += [name for name in others if name in _NO_NUMBER and int(name) > 2 * len(others)]
    return marks if len(names) - len(marks) >= 2 else _all_but_two(names, marks)


def _all_but_two(names: Sequence[str], marks: list[str]) -> list[str]:
    """A task has two classes at least, so with -1 and 1, or none and tumour, neither is a mark."""
    likeliest_class_first = sorted(marks, key=lambda name: (name.lower() in NOT_AVAILABLE, name != "-1"))
    return likeliest_class_first[2 - (len(names) - len(marks)) :]


def not_among(marks: list[str], classes: Sequence[Any]) -> list[str]:
    """The marks that the user has not listed as classes."""
    places = places_among(marks, [spell(name) for name in classes])
    return [mark for mark, place in zip(marks, places, strict=True) if place < 0]


def without(coded: Coded, dropped: Collection[str]) -> Coded:
    kept = np.array([name not in dropped for name in coded.names], bool)
    places = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(np.int32)
    return Coded(places[coded.codes], [name for name in coded.names if name not in dropped])


def marks_note(marks: Sequence[str], column: str, classes_known: bool) -> str:
    note = f"In {column}, {few([repr(mark) for mark in marks])} was taken to mean no label."
    return note if classes_known else f"{note} If it is a class, list all the classes with --classes."


def no_and_yes(names: Sequence[str]) -> list[str] | None:
    """The two values of a yes-or-no finding in that order, or None for anything else."""
    no, yes = ([name for name in names if name.lower() in words] for words in (_NO, _YES))
    return [*no, *yes] if (len(no), len(yes), len(names)) == (1, 1, 2) else None


def finding_classes(labels: Coded, column: str) -> list[str]:
    marks = marks_for_no_label(labels.names)
    names = [name for name in labels.names if name not in marks]
    if not (classes := no_and_yes(names)):
        raise InputError(
            f"With several labels, each must be a finding that some rows have and some lack, written as 1 "
            f"and 0 or yes and no. Column {column!r} holds {few(names) or 'nothing'}. Audit it by itself, or "
            "leave it out of --label."
        )
    return classes


def is_quantity(labels: Coded) -> bool:
    """Whether the labels are measurements: many numbers that seldom repeat, and are no run of ids."""
    names = labels.names
    if len(names) <= FEW_VALUES or not are_numbers([name.replace(",", ".") for name in names[:FEW_VALUES]]):
        return False
    fractions = sum("." in name or "," in name for name in names)
    seldom_repeated = len(names) > (labels.codes >= 0).sum() / 2
    gapless = all(name.isdecimal() for name in names) and max(map(int, names)) <= 2 * len(names)
    return bool(seldom_repeated and (fractions > 0 or not gapless))


def refuse_regression(column: str) -> InputError:
    return InputError(
        f"Column {column!r} holds a quantity, so this is a regression, and wcst audits classifiers only. Cut "
        "the label and the prediction into the same classes or, if its values are classes, list them with "
        "--classes."
    )


def several_findings_hint(names: Sequence[str]) -> str:
    """For a message about labels such as "fluid|air"."""
    known = set(names)
    joined = (name for name in names if len(parts := re.split(r" *[|;,] *", name)) > 1 and known & {*parts})
    if not (example := next(joined, None)):
        return ""
    return f" {example!r} names several findings: give each a column of 1 and 0, as in --label A,B."
