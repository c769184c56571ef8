"""The listing and the model's outputs together: the audit of a model that was run here, and its tables."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from wcst.auditing.pictures.listing import FINDING, Listing
from wcst.auditing.pictures.stream import open_rows
from wcst.auditing.predictions import coding
from wcst.auditing.predictions.answers import Answers, with_scores
from wcst.auditing.predictions.coding import Coded
from wcst.auditing.predictions.columns import AN_OUTPUT, output_columns, passed_over
from wcst.auditing.predictions.examination import Context, examine_answers
from wcst.auditing.predictions.labels import finding_classes
from wcst.auditing.predictions.order import AS_LABELS, check_finding_order, check_order
from wcst.auditing.predictions.result import Audit
from wcst.auditing.predictions.wording import rows_of
from wcst.auditing.settings import MOST_CLASSES_SCORED, Thresholds
from wcst.data.split_column import TEST, TRAIN
from wcst.errors import InputError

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
    """The model's `classes`, their `order`, its `findings`, `input` and `head`, and what was `fetched`."""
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
    def audit(self) -> Audit:
        found = examine_answers(self.answers, self.context)
        if found.at_chance:
            found.notes.append(
                "Before blaming the model, check that it gets its pictures as in training: here they are "
                f"upright, in RGB, and {self.about['input']}. --size and --transform change that."
            )
        return found

    @property
    def wrong(self) -> np.ndarray:
        return self.labels.codes != self.predicted.codes

    @property
    def unseen(self) -> np.ndarray:
        """The validation and test rows."""
        return (self.rows["split"].notna() & (self.rows["split"] != TRAIN)).to_numpy()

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


def read_outcomes(
    listing: Listing, outputs: Path, thresholds: Thresholds | None = None, threshold: float | None = None
) -> list[Outcome]:
    """One for a model with classes, or else one for each finding."""
    with open_rows(outputs) as file:
        about = json.loads(file["about"][()])
        stored = {name: file[name][:] for name in file if name not in ("about", "features")}
    context = _context(listing, stored["read"], stored["picture"], thresholds or Thresholds())
    parts = context.parts
    assert parts is not None
    if about["findings"]:
        found = _of_findings(listing.rows, stored, about, threshold)
    else:
        found = {"label": _of_classes(listing.rows, stored, about, threshold)}
        answers = found["label"][0]
        # The threshold is the user's choice, so the order is judged by the largest output.
        largest = Coded(np.where(stored["read"], stored["predicted"], -1), about["classes"])
        check_order(answers.labels, largest, (parts == TRAIN).to_numpy(), about["order"])

    if not listing.cues_are_named:
        own = output_columns(context.cues, {name: answers for name, (answers, _) in found.items()})
        cues = {name: column for name, column in context.cues.items() if name not in own}
        context = replace(
            context, cues=cues, notes=context.notes + passed_over(dict.fromkeys(own, AN_OUTPUT))
        )
    outcomes = []
    for name, (answers, chances) in found.items():
        usable = (answers.labels.codes >= 0) & (answers.predicted.codes >= 0)
        rows = listing.rows.assign(
            label=answers.labels.spelled(),
            prediction=answers.predicted.spelled(),
            split=parts.where(usable),
            **{column: values.astype(float).round(6) for column, values in chances.items()},
        )
        outcomes.append(Outcome(listing, rows, about, name, answers, replace(context, findings=len(found))))
    return outcomes


def _context(listing: Listing, read: np.ndarray, picture: np.ndarray, thresholds: Thresholds) -> Context:
    """`picture` is equal for copies."""
    rows, notes = listing.rows, list(listing.notes)
    if len(skipped := _skipped(listing, read)):
        why = "; ".join(f"{reason}: {count:,}" for reason, count in skipped["reason"].value_counts().items())
        first = skipped["source"].iloc[0]
        notes.append(f"Some files were skipped ({why}), such as {first!r}. tables/skipped.csv lists them.")
    if "split" not in rows:
        notes.append(
            "There is no split, so every picture is taken as held out. Name one if the model saw some."
        )
    parts = rows["split"] if "split" in rows else pd.Series(TEST, rows.index, name="split")
    trained = (parts == TRAIN).to_numpy() & read
    if (copies := np.isin(picture, picture[trained]) & parts.notna().to_numpy() & read & ~trained).any():
        parts = parts.mask(copies, TRAIN)
        notes.append(f"Not held out after all, being copies of training pictures: {rows_of(copies.sum())}.")
    units = None
    if "group" in rows:
        units = coding.units(rows["group"])
    elif pd.Series(picture[read & ~trained]).duplicated().any():
        units = pd.factorize(picture)[0]
    cues = {name: rows[name] for name in listing.cues}
    return Context(cues, listing.kinds, parts, units, "group", thresholds, notes)


def _skipped(listing: Listing, read: np.ndarray) -> pd.DataFrame:
    unread = listing.rows.loc[~read, ["source"]].assign(reason="not a readable image")
    return pd.concat([listing.skipped, unread], ignore_index=True)


def _of_classes(
    rows: pd.DataFrame, stored: dict[str, np.ndarray], about: dict[str, Any], threshold: float | None
) -> tuple[Answers, dict[str, np.ndarray]]:
    labels = coding.among(coding.categories(rows["label"]), about["classes"])
    predicted = Coded(np.where(stored["read"], stored["predicted"], -1), about["classes"])
    if "scores" in stored:
        answers = with_scores(
            labels, predicted, stored["scores"].astype(float), threshold, [], are_logits=True
        )
    elif threshold is not None:
        raise InputError(f"--threshold is for two classes, and there are {len(labels.names)}. Leave it out.")
    else:
        note = f"With over {MOST_CLASSES_SCORED} classes, the scores were not examined."
        answers = Answers(labels, predicted, None, [note])
    # Under a threshold, the predicted class need not be the likelier one.
    confidence = np.where(
        answers.predicted.codes == predicted.codes, stored["confidence"], 1 - stored["confidence"]
    )
    return answers, {"confidence": confidence, "label_probability": stored["label_probability"]}


def _of_findings(
    rows: pd.DataFrame, stored: dict[str, np.ndarray], about: dict[str, Any], threshold: float | None
) -> dict[str, tuple[Answers, dict[str, np.ndarray]]]:
    found, scores = {}, stored["scores"].astype(float)
    for name, logits in zip(about["findings"], scores.T, strict=True):
        written = coding.categories(rows[FINDING + name])
        labels, chance = coding.among(written, finding_classes(written, name)), special.expit(logits)
        said = chance >= (0.5 if threshold is None else threshold)
        chances = {
            "confidence": np.where(said, chance, 1 - chance),
            "label_probability": np.where(labels.codes == 1, chance, 1 - chance),
        }
        predicted = Coded(np.where(stored["read"], said, -1), labels.names)
        found[name] = Answers(labels, predicted, logits[:, None]), chances
    if about["order"] == AS_LABELS:
        labels_read = {name: answers.labels[stored["read"]] for name, (answers, _) in found.items()}
        check_finding_order(labels_read, scores[stored["read"]])
    return found
