"""The listing and the model's outputs together: the audit of a model that was run here, and its tables."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from wcst.auditing.inputs.listing import FINDING, Listing
from wcst.auditing.model.predict import Predicted
from wcst.auditing.predictions import coding
from wcst.auditing.predictions.answers import Answers, check_threshold_fits, with_scores
from wcst.auditing.predictions.coding import Coded
from wcst.auditing.predictions.columns import AN_OUTPUT, output_columns, passed_over
from wcst.auditing.predictions.examination import Context, examine_answers
from wcst.auditing.predictions.groups import THIN
from wcst.auditing.predictions.labels import finding_classes
from wcst.auditing.predictions.order import AS_LABELS, check_finding_order, check_order
from wcst.auditing.predictions.result import Result
from wcst.auditing.settings import MOST_CLASSES_SCORED, Settings, Thresholds
from wcst.data.split_column import TEST, TRAIN

Stored = dict[str, np.ndarray]
"""What was kept of the model's outputs: arrays with a row a picture, among them whether it was `read`."""
_MOST_SUSPECTS = 500
_ANSWERS = ["source", "label", "prediction", "confidence", "label_probability", "split"]


@dataclass(frozen=True)
class Outcome:
    """For the model's classes, or for one of its findings.

    `rows` are the listing's, with the model's answers. One without a label or an answer has no `split`.
    """

    listing: Listing
    rows: pd.DataFrame
    about: dict[str, Any]
    """The model's `classes`, their `order`, its `findings` and `input`, and what was `fetched`."""
    finding: str
    answers: Answers
    context: Context

    @property
    def labels(self) -> Coded:
        return self.answers.labels

    @property
    def predicted(self) -> Coded:
        return self.answers.predicted

    @property
    def units(self) -> np.ndarray | None:
        return self.context.units

    @property
    def thresholds(self) -> Thresholds:
        return self.context.thresholds

    @cached_property
    def audit(self) -> Result:
        found = examine_answers(self.answers, self.context)
        if found.at_chance and found.rows >= THIN:
            found.notes.append(
                "Before blaming the model, check that it gets its images as in training: here they are "
                f"upright, and {self.about['input']}. --size and --transform change that."
            )
        return found

    @property
    def wrong(self) -> np.ndarray:
        return self.labels.codes != self.predicted.codes

    @property
    def unseen(self) -> np.ndarray:
        """The validation and test rows."""
        return (self.rows["split"].notna() & (self.rows["split"] != TRAIN)).to_numpy()

    @property
    def trained(self) -> np.ndarray:
        return (self.rows["split"] == TRAIN).to_numpy()

    @property
    def held_out_answers(self) -> np.ndarray:
        """The model's answer for each validation and test row, and -1 for any other."""
        return np.where(self.unseen, self.predicted.codes, -1)

    @property
    def row_units(self) -> np.ndarray:
        """The `units` or, without any, a number of its own for each row."""
        return np.arange(len(self.rows)) if self.units is None else self.units

    def predictions(self) -> pd.DataFrame:
        group = ["group"] if "group" in self.rows else []
        answered = (self.predicted.codes >= 0) & (self.labels.codes >= 0)
        table = self.rows.loc[answered, [*_ANSWERS, *group, *self.listing.cues]]
        # Classes that are numbers are written as numbers, as in the user's own table.
        if all(name.isdecimal() and name == str(int(name)) and len(name) < 16 for name in self.labels.names):
            return table.astype({"label": int, "prediction": int})
        return table

    def suspect_labels(self) -> pd.DataFrame:
        """The mistakes of which the model is surest.

        Those in a failing group come last: a shortcut explains them.
        """
        explained = np.zeros(len(self.rows), bool)
        for name, groups in self.audit.failing.groupby("cue"):
            pairs = pd.MultiIndex.from_arrays([self.rows["label"], self.audit.levels[name].spelled()])
            explained |= pairs.isin(list(zip(groups["class"], groups["level"], strict=True)))
        table = self.predictions().assign(in_failing_group=pd.Series(explained, self.rows.index))
        table = table[table["label"] != table["prediction"]]
        return table.sort_values(["in_failing_group", "label_probability"], kind="stable").head(
            _MOST_SUSPECTS
        )

    def skipped(self) -> pd.DataFrame:
        return _skipped(self.listing, self.predicted.codes >= 0)


class _Answered(NamedTuple):
    """The answers for the classes or for one finding, and how likely the model held two of them to be."""

    answers: Answers
    confidence: np.ndarray
    label_probability: np.ndarray


def split_of(predicted: Predicted) -> pd.Series:
    """The split as the user gives it."""
    rows = predicted.listing.rows
    return rows["split"] if "split" in rows else pd.Series(TEST, rows.index, name="split")


def outcomes_of(predicted: Predicted, settings: Settings, copies: np.ndarray | None = None) -> list[Outcome]:
    """One outcome for a model with classes, or else one for each finding. `copies` count as training rows."""
    listing, stored, about = predicted.listing, predicted.answers, predicted.about
    thresholds, threshold = settings.thresholds, settings.threshold
    context = _context(predicted, copies, thresholds)
    if about["findings"]:
        answered = _of_findings(listing.rows, stored, about, threshold)
    else:
        answered = {"label": _of_classes(listing.rows, stored, about, threshold)}
        # The threshold is the user's choice, so the order is judged by the largest output.
        largest = _largest_outputs(stored, about)
        check_order(
            answered["label"].answers.labels, largest, np.array(context.parts == TRAIN), about["order"]
        )
    if not listing.cues_are_named:
        context = _without_own_outputs(context, answered)
    context = replace(context, findings=len(answered))
    return [
        Outcome(listing, _answered_rows(listing, each, context), about, name, each.answers, context)
        for name, each in answered.items()
    ]


def _without_own_outputs(context: Context, answered: dict[str, _Answered]) -> Context:
    """Columns that hold this model's earlier answers are no cues."""
    own = output_columns(context.cues, {name: each.answers for name, each in answered.items()})
    cues = {name: column for name, column in context.cues.items() if name not in own}
    notes = context.notes + passed_over(dict.fromkeys(own, AN_OUTPUT))
    return replace(context, cues=cues, notes=notes)


def _answered_rows(listing: Listing, answered: _Answered, context: Context) -> pd.DataFrame:
    assert context.parts is not None
    labels, predicted = answered.answers.labels, answered.answers.predicted
    return listing.rows.assign(
        label=labels.spelled(),
        prediction=predicted.spelled(),
        split=context.parts.where((labels.codes >= 0) & (predicted.codes >= 0)),
        confidence=answered.confidence.astype(float).round(6),
        label_probability=answered.label_probability.astype(float).round(6),
    )


def _context(predicted: Predicted, copies: np.ndarray | None, thresholds: Thresholds) -> Context:
    listing, read, picture = predicted.listing, predicted.answers["read"], predicted.answers["picture"]
    rows, notes = listing.rows, list(listing.notes)
    skipped = _skipped(listing, read)
    if len(skipped):
        why = "; ".join(f"{reason}: {count:,}" for reason, count in skipped["reason"].value_counts().items())
        notes.append(f"Some files were skipped ({why}). tables/skipped.csv lists them.")
    if "split" not in rows:
        notes.append(
            "There is no split, so every image is taken as held out. Name one if the model saw some."
        )
    parts = split_of(predicted) if copies is None else split_of(predicted).mask(copies, TRAIN)
    trained = (parts == TRAIN).to_numpy()
    units = None
    if "group" in rows:
        units = coding.units(rows["group"])
    elif pd.Series(picture[read & ~trained]).duplicated().any():
        units = pd.factorize(picture)[0]
    cues = {name: rows[name] for name in listing.cues}
    return Context(
        cues,
        listing.kinds,
        parts,
        units,
        "group",
        thresholds,
        notes,
        training_has_cues=listing.training_has_cues,
    )


def _skipped(listing: Listing, read: np.ndarray) -> pd.DataFrame:
    unread = listing.rows.loc[~read, ["source"]].assign(reason="not a readable image")
    return pd.concat([listing.skipped, unread], ignore_index=True)


def _largest_outputs(stored: Stored, about: dict[str, Any]) -> Coded:
    return Coded(np.where(stored["read"], stored["predicted"], -1), about["classes"])


def _of_classes(
    rows: pd.DataFrame, stored: Stored, about: dict[str, Any], threshold: float | None
) -> _Answered:
    labels = coding.among(coding.categories(rows["label"]), about["classes"])
    largest = _largest_outputs(stored, about)
    check_threshold_fits(threshold, len(labels.names))
    if "scores" in stored:
        answers = with_scores(labels, largest, stored["scores"].astype(float), threshold, [], are_logits=True)
    else:
        note = f"With over {MOST_CLASSES_SCORED} classes, the scores were not examined."
        answers = Answers(labels, largest, None, [note])
    # Under a threshold, the predicted class need not be the likelier one.
    says_largest = answers.predicted.codes == largest.codes
    confidence = np.where(says_largest, stored["confidence"], 1 - stored["confidence"])
    return _Answered(answers, confidence, stored["label_probability"])


def _of_findings(
    rows: pd.DataFrame, stored: Stored, about: dict[str, Any], threshold: float | None
) -> dict[str, _Answered]:
    read, scores = stored["read"], stored["scores"].astype(float)
    found = {}
    for name, logits in zip(about["findings"], scores.T, strict=True):
        written = coding.categories(rows[FINDING + name])
        labels = coding.among(written, finding_classes(written, name))
        chance = special.expit(logits)
        says_yes = chance >= (0.5 if threshold is None else threshold)
        predicted = Coded(np.where(read, says_yes, -1), labels.names)
        found[name] = _Answered(
            Answers(labels, predicted, logits[:, None]),
            confidence=np.where(says_yes, chance, 1 - chance),
            label_probability=np.where(labels.codes == 1, chance, 1 - chance),
        )
    if about["order"] == AS_LABELS:
        check_finding_order({name: each.answers.labels[read] for name, each in found.items()}, scores[read])
    return found
