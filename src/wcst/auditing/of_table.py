"""The audit of a table of predictions."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, overload

import pandas as pd
import pyarrow as pa

from wcst.auditing.predictions import coding
from wcst.auditing.predictions.answers import Answers, read_answers
from wcst.auditing.predictions.columns import (
    AN_OUTPUT,
    find_group,
    group_note,
    output_columns,
    passed_over,
    why_no_cue,
)
from wcst.auditing.predictions.examination import Context, examine_answers
from wcst.auditing.predictions.files import in_file, typed, written_labels
from wcst.auditing.predictions.held_out import check_test_labels
from wcst.auditing.predictions.labels import finding_classes
from wcst.auditing.predictions.naming import Namer
from wcst.auditing.predictions.order import check_direction
from wcst.auditing.predictions.result import Results, by_finding
from wcst.auditing.report.presented import Audit, Findings, presented
from wcst.auditing.settings import Layout, Thresholds
from wcst.balance.columns import Data, read_columns
from wcst.data.split_column import find_split, read_split_column
from wcst.errors import InputError, suggestion
from wcst.spreadsheet.table import Written, read_written

Names = str | Sequence[str]


@overload
def audit(
    table: Data, label: str, predictions: Names, cues: Names | None = None, **options: Any
) -> Audit: ...


@overload
def audit(
    table: Data, label: list[str], predictions: Names, cues: Names | None = None, **options: Any
) -> Audit | Findings: ...


def audit(  # type: ignore[misc]
    table: Data,
    label: str | list[str],
    predictions: Names,
    cues: Names | None = None,
    *,
    split: str | None = None,
    group: str | None = None,
    classes: Sequence[Any] | None = None,
    threshold: float | None = None,
    kinds: Mapping[str, str] | None = None,
    thresholds: Thresholds | None = None,
) -> Audit | Findings:
    """Which cues a model's predictions follow, and on which groups it fails.

    `predictions` names the column of predicted classes, a column of scores for each class, or one column of
    scores for the second of two, which is predicted from `threshold` on. Several columns as `label` are
    yes-or-no findings, with a column of predictions each, and give `Findings`. `cues` are by default all
    other usable columns. With `split`, only held-out rows count. The rows of one `group`, such as a patient,
    count as one. `classes` lists the model's outputs in order, and `kinds` maps a cue to "discrete" or
    "continuous".
    """
    columns = {name: column.rename(name) for name, column in read_columns(table, kinds).items()}
    labels, outputs, named = _names(label), _names(predictions), None if cues is None else _names(cues)
    used = [name for name in (*labels, *outputs, split, group) if name is not None]
    for name in (*used, *(named or ())):
        if name not in columns:
            raise InputError(f"There is no column {name!r}. {suggestion(str(name), map(str, columns))}")
    if not labels or not outputs:
        raise InputError("Name the column of true classes, and that of the predictions.")
    if {*labels} & {*outputs} or {*labels, *outputs} & {*(named or ())}:
        raise InputError("The label, the predictions and the cues must be different columns.")
    free = {name: column for name, column in columns.items() if name not in (*used, *(named or ()))}

    answers = _answers(columns, labels, outputs, classes, threshold)
    truths, notes = {name: each.labels for name, each in answers.items()}, list[str]()
    if split is None and (split := find_split(free, notes)) is not None:
        del free[split]
    parts = None if split is None else read_split_column(columns[split], "the table")
    if group is None and (group := find_group(free, list(truths.values()))) is not None:
        del free[group]
        notes.append(group_note(group))
    if named is None:
        own = output_columns(free, answers)
        reasons = {name: AN_OUTPUT if name in own else why_no_cue(free[name], truths) for name in free}
        named = [name for name, reason in reasons.items() if not reason]
        notes += passed_over(reasons)
    if classes is None and len(labels) == 1:
        if parts is not None:
            check_test_labels(parts, truths[labels[0]])
        if len(outputs) == 1 and (scores := answers[labels[0]].scores) is not None:
            check_direction(truths[labels[0]], scores[:, 0], outputs[0])

    context = Context(
        cues={name: columns[name] for name in named},
        kinds=kinds or {},
        parts=parts,
        units=None if group is None else coding.units(columns[group]),
        unit_name=group,
        thresholds=thresholds or Thresholds(),
        notes=notes,
        findings=len(labels),
    )
    if len(labels) == 1:
        return presented(examine_answers(answers[labels[0]], context))
    return presented(_examine_findings(answers, context))


def audit_file(
    path: Path,
    layout: Layout,
    predictions: Sequence[str],
    classes: Sequence[str] | None,
    threshold: float | None = None,
) -> Audit | Findings:
    """A name among `predictions` may be a pattern, such as p_*."""
    written = read_written(path, sheet=layout.sheet, encoding=layout.encoding)
    outputs = [column for name in predictions for column in _matches(written, name) or [written.column(name)]]
    labels = written_labels(written, layout)
    names_classes = len(outputs) == 1 and threshold is None and _names_classes(written, outputs[0], labels[0])
    table, layout = typed(written, layout, outputs, text=outputs if names_classes else [])
    notes = written.notes
    # The text is several times the size of the numbers, and Arrow would keep its memory for later use.
    del written
    pa.default_memory_pool().release_unused()
    try:
        found = audit(
            table,
            labels,
            outputs,
            layout.cues,
            split=layout.split,
            group=layout.group,
            classes=classes,
            threshold=threshold,
            kinds=layout.kinds,
        )
    except InputError as error:
        raise in_file(path, error) from None
    for each in by_finding(found).values():
        each.notes[:0] = notes
    return found


def _matches(written: Written, pattern: str) -> list[str]:
    return [] if pattern in written.text else [name for name in written.text if fnmatchcase(name, pattern)]


def _names_classes(written: Written, predictions: str, label: str) -> bool:
    """Whether the predictions are spelled as the labels are, and so must keep their spelling: 1.10, 007."""
    cells = written.text[predictions].dropna().iloc[:10_000].drop_duplicates()
    return bool(cells.isin(written.text[label].unique()).mean() > 0.5)


def _examine_findings(answers: Mapping[str, Answers], context: Context) -> Results:
    found = {}
    for name, each in answers.items():
        try:
            found[name] = examine_answers(each, context)
        except InputError as error:
            raise InputError(f"For {name}: {error}") from None
    return Results(found)


def _names(given: Any) -> list[Any]:
    return list(dict.fromkeys(given)) if pd.api.types.is_list_like(given) else [given]


def _answers(
    columns: Mapping[Any, pd.Series],
    labels: list[Any],
    outputs: list[Any],
    classes: Sequence[Any] | None,
    threshold: float | None,
) -> dict[Any, Answers]:
    if len(labels) == 1:
        scores = pd.DataFrame({name: columns[name] for name in outputs}, copy=False)
        return {labels[0]: read_answers(columns[labels[0]], scores, classes, threshold)}
    if classes is not None:
        raise InputError("With several labels, each is a yes or a no. Leave --classes out.")
    answers = {}
    for label, output in zip(labels, _paired(labels, outputs), strict=True):
        no_and_yes = finding_classes(coding.categories(columns[label]), label)
        answers[label] = read_answers(columns[label], columns[output].to_frame(), no_and_yes, threshold)
    return answers


def _paired(labels: list[Any], outputs: list[Any]) -> list[Any]:
    """Each finding's column of predictions: the one that is named after it, or else by their order."""
    namer = Namer(labels)
    places = [namer.named(name)[0] for name in outputs]
    if all(places.count(place) == 1 for place in range(len(labels))) and len(outputs) == len(labels):
        return [outputs[places.index(place)] for place in range(len(labels))]
    if len(outputs) != len(labels):
        raise InputError(
            f"There are {len(labels)} labels and {len(outputs)} columns of predictions. Give one for each, "
            "as in --label fluid,air --predictions p_fluid,p_air."
        )
    for own, place in enumerate(places):
        if place not in (None, own):
            raise InputError(
                f"Column {outputs[own]!r} stands in the place of {labels[own]!r}, and is named after another "
                "finding. Give the predictions in the order of the labels."
            )
    return outputs
