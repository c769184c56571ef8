"""The audit in words. The headline says nothing of cues that were not examined, and is slow to reassure."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from wcst.auditing.edits.table import counting, takes_donor
from wcst.auditing.predictions.coding import rows_of
from wcst.auditing.predictions.groups import THIN
from wcst.auditing.predictions.pull import CLEAR, SHORTCUT, UNDECIDED, WEAKNESS
from wcst.auditing.predictions.result import Examined, Result, Results
from wcst.auditing.predictions.verdict import BY_CLASS_SHIFT, BY_PULL, BY_SHIFT
from wcst.auditing.report.checks import copies_sentence, coverage
from wcst.auditing.report.edit_wording import follows
from wcst.auditing.settings import FOUND_SOMETHING, STATUSES
from wcst.figures.titles import listed, percent

REMEDY_TITLES = {
    "none": "none",
    "last_layer": "refitting the last layer",
    "balanced": "balanced fine-tuning",
    "group_dro": "group DRO",
    "edited": "fine-tuning on edited images",
}
_LONGEST_ORDER_TOLD = 250
_MOST_PAIRS_TOLD = 3


def headline(audit: Result, model: str = "The model") -> str:
    """What the cues, groups and slices show, and what the images show if the model was run."""
    if audit.examined is None:
        return _headline_of_answers(audit, model)
    if audit.copies and audit.copies.leave_too_few and audit.status == UNDECIDED:
        said = []  # Any more would only describe a handful of images.
    elif audit.counting_edits.empty:
        said = [_headline_of_answers(audit, model), *_without_counting_edit(audit, audit.examined)]
    else:
        said = [_with_counting_edit(audit, model)]
    copies = copies_sentence(audit.copies)
    return " ".join(filter(None, [copies, *said] if audit.copies and audit.copies.found else [*said, copies]))


def _with_counting_edit(audit: Result, model: str) -> str:
    leading = audit.counting_edits.to_dict("records")[0]
    has_verdict = audit.cues["verdict"].isin([SHORTCUT, WEAKNESS]).any()
    if has_verdict or audit.other_order or audit.at_chance:
        return f"{_headline_of_answers(audit, model)} Its answer {follows(leading)}."
    scores, failing = f"{model} scores {percent(audit.accuracy)}", _failing(audit)
    worst = f" It scores only {failing}." if failing else ""
    if leading["unwanted"]:
        return f"{scores}, and takes a shortcut. Its answer {follows(leading)}.{worst}"
    doubt = "Whether it should is yours to say"
    if takes_donor(leading):
        doubt += ", since the true evidence may lie there: name the subject, and the audit can judge"
    return f"{scores}, and its answer {follows(leading)}. {doubt}.{worst}"


def _without_counting_edit(audit: Result, examined: Examined) -> list[str]:
    said = [
        f"The edit {row.edit} is undecided: it flips {max(row.flips, 0):.0%} of the answers, and perhaps "
        f"{row.high:.0%}."
        for row in examined.undecided_edits.head(1).itertuples()
    ]
    if untried := len(examined.untried):
        said.append(
            f"{'1 class was' if untried == 1 else f'{untried:,} classes were'} left untried by the edits."
        )
    if examined.parts is not None and not examined.parts["unwanted"].any():
        said += [
            f"Of the images' parts, its answer most follows part {row.part}, which flips {row.flips:.0%} "
            f"of the answers to {row.toward}: name any part that should not matter as unwanted."
            for row in examined.parts[examined.parts["counts"]].head(1).itertuples()
        ]
    if audit.status not in FOUND_SOMETHING:
        return [*said, coverage(audit)]
    return said or (["No edit counts."] if audit.edits is not None and len(audit.edits) else [])


def _headline_of_answers(audit: Result, model: str) -> str:
    names = {verdict: list(rows.index) for verdict, rows in audit.cues.groupby("verdict")}
    overall, failing = percent(audit.accuracy), _failing(audit)
    skill = f"scores {overall}" if audit.auc is None else f"scores {overall} (AUC {audit.auc:.2f})"
    if SHORTCUT in names:
        return _shortcut_headline(audit, model, failing)
    if audit.other_order:
        order = audit.other_order if len(audit.other_order) <= _LONGEST_ORDER_TOLD else "The notes give it"
        return f"The outputs seem to be in another order than the classes. {order}."
    if audit.at_chance and not failing and WEAKNESS not in names:
        return (
            f"{model} is no better than chance, as far as {rows_of(audit.rows)} can tell ({_skill(audit)})."
        )
    if WEAKNESS in names:
        first, *others = names[WEAKNESS]
        others = [name for name in others if pd.isna(audit.cues.loc[name, "follows"])]
        also = f" (and in {listed(others)})" if others else ""
        worst = f" It scores only {failing}." if failing else ""
        return (
            f"{model} {skill}, and has a weakness in {first}{also}: {effect(audit.cues.loc[first])}.{worst}"
        )
    if failing:
        cause = ", and no single cue examined is shown to be the cause" if names else ""
        return f"{model} scores only {failing}, against {overall} overall{cause}."
    if UNDECIDED in names:
        return (
            f"{model} {skill}, and these {rows_of(audit.rows)} cannot tell whether it leans on "
            f"{listed(names[UNDECIDED], 'or')}.{_weak_class(audit)}"
        )
    if not names:
        found = ", and no shortcut was found" if audit.status == CLEAR else ""
        return (
            f"{model} {skill}{found if audit.examined else ', and no cue was examined'}.{_weak_class(audit)}"
        )
    return f"{model} {skill}{_all_clear(audit)}"


def _shortcut_headline(audit: Result, model: str, failing: str) -> str:
    leading = [name for name in audit.shortcuts if not audit.cues.loc[name, "gives_label"]]
    first, *others = leading or audit.shortcuts
    cue = audit.cues.loc[first]
    if not leading:
        return (
            f"{model} scores {percent(audit.accuracy)}. Its answers go with {first}, from which the label "
            f"can be read, so that may be the task itself and no shortcut: {effect(cue)}."
        )
    also = f" (and {listed(others)})" if others else ""
    taken = f"{first}{also} as a shortcut: {effect(cue)}"
    if audit.at_chance and not audit.other_order:
        said = f"{model} is no better than chance ({_skill(audit)}), and takes {taken}."
    elif failing or cue["by"] == BY_PULL:
        own = audit.groups[audit.groups["cue"] == first].sort_values("high", kind="stable")
        lowest = failing or _group_score(own.iloc[0])
        said = f"{model} takes {taken}, and it scores {lowest}, against {percent(audit.accuracy)} overall."
    else:
        said = f"{model} takes {taken}. Overall it has {_skill(audit)}."
    if followers := int((audit.cues["follows"] == first).sum()):
        said += (
            f" {followers:,} other {'cues seem' if followers > 1 else 'cue seems'} only to follow {first}."
        )
    return said


def effect(cue: pd.Series) -> str:
    """What a cue's verdict rests on. `cue` is its row of the table of cues."""
    if cue["by"] == BY_PULL:
        return (
            f"at the same true class, {cue.name} = {cue['surest_level']} makes it "
            f"{100 * cue['surest_pull']:.0f} points more likely to say {cue['surest_toward']}"
        )
    if cue["by"] == BY_CLASS_SHIFT:
        return (
            f"in class {cue['class_shift_true']}, {cue.name} = {cue['class_shift_level']} raises its score "
            f"for {cue['class_shift_toward']} (a shift of {cue['class_shift']:.2f} there)"
        )
    if cue["by"] == BY_SHIFT:
        return (
            f"at the same true class, {cue.name} = {cue['shift_level']} raises its score for "
            f"{cue['shift_toward']} (a shift of {cue['shift']:.2f})"
        )
    here, elsewhere = percent(cue["class_here"]), percent(cue["class_elsewhere"])
    if pd.isna(cue["class_true"]):
        mistake = f"its error, averaged over the classes, is {here}"
    elif pd.isna(cue["class_toward"]):
        mistake = f"it is wrong on {here} of class {cue['class_true']}"
    else:
        mistake = f"it mistakes {here} of class {cue['class_true']} for {cue['class_toward']}"
    return f"with {cue.name} = {cue['class_level']} {mistake}, and elsewhere {elsewhere}"


def _all_clear(audit: Result) -> str:
    cues, empty = audit.cues, audit.groups[audit.groups["rows"] == 0]
    rare = cues["rare_levels"].notna()
    said = (
        f", and of the cues examined ({listed(list(cues.index))}) none moves its predictions by as much as "
        f"{100 * audit.thresholds.clear:.0f} points on average over the classes"
    )
    said += ", apart from levels that are too rare to judge." if rare.any() else "."
    if len(empty := empty[~empty["cue"].isin(cues.index[rare])]):
        said += f" No row tests it on {group_name(empty.iloc[0])}."
    said += _weak_class(audit)
    unnamed = "predictions alone cannot show a shortcut that no column names"
    if audit.edits is not None and len(audit.edits):
        unnamed = "a shortcut that no column names shows only if a slice or an edit catches it"
    if cues["class_high"].isna().all():
        return f"{said} Also, {unnamed}."
    missed, tested = math.ceil(100 * cues["class_high"].max()), " that was tested" if len(empty) else ""
    points = "1 point" if missed == 1 else f"{missed} points"
    said += f" In a single class{tested}, an effect of up to {points} could have been missed"
    return f"{said}, and {unnamed}."


def _weak_class(audit: Result) -> str:
    """A class that fails as a whole is no shortcut, but a headline that hid it would mislead."""
    weak = audit.classes[audit.classes["high"] < audit.accuracy - audit.thresholds.gap]
    if weak.empty:
        return ""
    name = weak["high"].idxmin()
    accuracy, rows = weak.loc[name, "accuracy"], weak.loc[name, "rows"]
    return f" It is right on only {percent(accuracy)} of class {name} ({rows_of(rows)})."


def _failing(audit: Result) -> str:
    """The group, or else the slice, that is surest to fail."""
    groups = [*audit.failing.head(1).to_dict("records"), *audit.pairs.head(1).to_dict("records")]
    if groups:
        return _group_score(min(groups, key=lambda row: row["high"]))
    for row in audit.failing_slices.head(1).to_dict("records"):
        pictures = f"{row['rows']:,} images of {row['class']} that look alike"
        return f"{percent(row['accuracy'])} on a slice of {pictures}"
    return ""


def _group_score(row: Any) -> str:
    return f"{percent(row['accuracy'])} on {group_name(row)} ({rows_of(row['rows'])})"


def _skill(audit: Result) -> str:
    right = f"{percent(audit.accuracy)} right"
    return right if audit.auc is None else f"an AUC of {audit.auc:.2f}, and {right}"


def findings_headline(found: Results) -> str:
    """The worst finding's headline, after the status of each."""
    by_status = {
        status: [name for name, audit in found.labels.items() if audit.status == status]
        for status in STATUSES
    }
    summed = "; ".join(f"{status} for {listed(names)}" for status, names in by_status.items() if names)
    first = headline(found.labels[found.worst], model=f"For {found.worst}, the model")
    return f"{first} The status is {summed}." if len(found.labels) > 1 else first


def findings(audit: Result) -> list[str]:
    """What the headline and the table of cues leave to be said."""
    cues = audit.cues
    led = cues[cues["by"].notna() & cues["follows"].isna()]
    said = [
        f"{name} is a {cue['verdict']}: {effect(cue)}."
        for name, cue in led.iloc[1:].iterrows()
        if cue["by"] != BY_PULL
    ]
    for leader, rows in cues.groupby("follows", sort=False):
        said.append(
            f"Following {leader}: {listed(list(rows.index), most=len(rows))}. With {leader} held fixed no "
            f"effect of {'theirs' if len(rows) > 1 else 'that cue'} is shown, while its own remains."
        )
    outcomes = {SHORTCUT: "remains", WEAKNESS: "remains", CLEAR: "goes", UNDECIDED: "may or may not remain"}
    for row in audit.held_fixed.itertuples():
        if row.cue in led.index and row.fixed in led.index:
            size = "" if pd.isna(row.pull) else f" (pull {row.pull:.2f}; {row.low:.2f} to {row.high:.2f})"
            said.append(
                f"{row.cue} goes with {row.fixed}. With {row.fixed} held fixed, its effect "
                f"{outcomes[row.verdict]}{size}."
            )
    for pair in audit.pairs.head(_MOST_PAIRS_TOLD).to_dict("records"):
        said.append(f"Two cues fail together: the model scores {_group_score(pair)}.")
    said += _undecided(cues[cues["verdict"] == UNDECIDED])
    if thin := int((audit.groups["held_out_wanted"] > 0).sum()):
        empty = (audit.groups["rows"] == 0).sum()
        said.append(
            f"Groups with under {THIN} held-out rows: {thin:,} of {len(audit.groups):,} ({empty:,} empty)."
        )
    return said


def _undecided(cues: pd.DataFrame) -> list[str]:
    """What would decide each."""
    said = []
    for name, cue in cues.iterrows():
        if pd.notna(cue["unknown_level"]):
            said.append(
                f"{name} is undecided: no class has held-out rows both with {name} = {cue['unknown_level']} "
                "and without, so nothing tells that from the label. Collect images for its empty groups."
            )
        elif pd.notna(cue["rows_wanted"]):
            said.append(
                f"{name} is undecided: if its effect stays as it is, about {cue['rows_wanted']:,} more "
                "held-out rows like these would decide it, and fewer if they fill its thinnest groups."
            )
    return said


def remedy_sentences(remedies: pd.DataFrame, edits: pd.DataFrame, edits_after: pd.DataFrame) -> list[str]:
    """Of the remedy that the validation rows chose, if any, and of the edits on the model that it made."""
    before, after = remedies.iloc[0], remedies[remedies["chosen"]].iloc[0]
    if after["remedy"] == "none":
        if remedies["accuracy"].count() == 1:
            return ["No mitigation was tried, so there are no new weights."]
        return [
            "No mitigation significantly lifts the validation rows' worst group, so there are no new weights."
        ]
    counted = counting(edits)
    among = ", edited images included," if len(counted) else ""
    said = [
        f"The best mitigation on the validation rows is {REMEDY_TITLES[after['remedy']]}. On the test rows "
        f"it takes the worst group{among} from {before['worst_group']:.0%} to {after['worst_group']:.0%}, "
        f"and the accuracy from {before['accuracy']:.0%} to {after['accuracy']:.0%}."
    ]
    flips_after = dict(zip(edits_after["edit"], edits_after["flips"], strict=True))
    for row in counted.head(1).itertuples():
        if row.edit in flips_after:
            said.append(
                f"The strongest {row.edit} edit then flips {max(flips_after[row.edit], 0):.0%} of the "
                f"answers, where it flipped {row.flips:.0%}."
            )
    for row in counting(edits_after).head(1).to_dict("records"):
        said.append(f"That model's answer {follows(row)}.")
    if not after["helped"]:
        said.append("That has not helped enough, so there are no new weights.")
    elif after["low"] <= before["high"]:
        said.append("The test rows cannot show that this is a gain.")
    return said


def skipped_share(reasons: Mapping[str, int], found: int) -> list[str]:
    """A warning if over 1% of the pictures were skipped."""
    if (skipped := sum(reasons.values())) <= 0.01 * found:
        return []
    why = "; ".join(f"{reason}: {count:,}" for reason, count in reasons.items())
    return [
        f"{skipped:,} of the {found:,} images ({skipped / found:.0%}) were skipped ({why}). "
        "tables/skipped.csv lists them."
    ]


def group_name(row: Any) -> str:
    return f"class {row['class']}" + (f" with {levels}" if (levels := group_levels(row)) else "")


def group_levels(row: Any) -> str:
    """Of a group of one cue, of two, or of none."""
    pairs = (("cue", "level"), ("other_cue", "other_level"))
    return " and ".join(f"{row[cue]} = {row[level]}" for cue, level in pairs if pd.notna(row.get(cue)))
