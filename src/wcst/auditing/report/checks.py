"""What a model's audit checked and what it did not, in plain words. The headline and the page share it."""

from typing import NamedTuple

from wcst.auditing.edits.kinds import BACKGROUND, BUILT_IN
from wcst.auditing.edits.table import brittle, edit_of
from wcst.auditing.predictions.pull import CLEAR, UNDECIDED
from wcst.auditing.predictions.result import Copies, Examined, Result
from wcst.figures.titles import counted, listed, percent

FOUND, NOTED, NOT_TESTED = "found", "noted", "not tested"
COPIES, FACTORS = "copies of training images", "measures of the images that give the label away"
_MOST_FACTORS_TOLD = 4


class Check(NamedTuple):
    check: str
    result: str
    """FOUND, CLEAR, UNDECIDED or NOT_TESTED; or NOTED, for something worth a look that changes no status."""
    detail: str


def checks_of(audit: Result) -> list[Check]:
    examined = audit.examined
    assert examined is not None
    return [
        *_edits(audit, examined),
        _parts(examined),
        _cues(audit),
        _copies(examined.copies),
        _slices(audit),
        _factors(examined),
    ]


def coverage(audit: Result) -> str:
    """For a headline that has found nothing."""
    checks = checks_of(audit)[:-2]  # Neither slices nor factors can rule anything out.
    tested = [each.check for each in checks if each.result == CLEAR]
    reasons: dict[str, list[str]] = {}
    for each in checks:
        if each.result == NOT_TESTED:
            reasons.setdefault(each.detail, []).append(each.check)
    untested = "; ".join(f"{listed(names, most=len(names))} ({reason})" for reason, names in reasons.items())
    said = [f"Tested, with nothing found: {listed(tested, most=len(tested))}."] if tested else []
    if audit.edits is not None and BACKGROUND.name in set(audit.edits["edit"]):
        said.append("The edits left the subject as it was.")
    return " ".join(said + ([f"Not tested: {untested}."] if untested else []))


def _edits(audit: Result, examined: Examined) -> list[Check]:
    assert audit.edits is not None
    checks = {}
    for place, row in zip(audit.edits.index, audit.edits.to_dict("records"), strict=True):
        edit, flips = edit_of(row), f"{max(row['flips'], 0):.0%}"
        if row["counts"] and isinstance(row["explained_by"], str):
            result, detail = NOTED, f"flips {flips} of the answers, which the {row['explained_by']} explains"
        elif row["counts"]:
            result, detail = FOUND, edit.effect(row)
        elif place in examined.undecided_edits.index:
            result, detail = UNDECIDED, f"flips {flips} of the answers, and perhaps {row['high']:.0%}"
        elif place in brittle(audit.edits).index:
            result, detail = NOTED, f"flips {flips} of the answers, but the classes do not differ in it"
        else:
            result, detail = CLEAR, f"flips {flips} of the answers"
        checks[edit.name] = Check(edit.tests, result, detail)
    for edit in (*BUILT_IN, BACKGROUND):
        reason = "no subject was given" if edit is BACKGROUND else "left out of the edits"
        reason = "too few images of each class" if edit.name in examined.unmeasured else reason
        checks.setdefault(edit.name, Check(edit.tests, NOT_TESTED, reason))
    return list(checks.values())


def _parts(examined: Examined) -> Check:
    title = "objects that go with a class"
    if examined.parts is None:
        return Check(title, NOT_TESTED, "parts were not measured")
    counting = examined.parts[examined.parts["counts"]]
    if counting.empty:
        return Check(title, NOTED, "no part is shown to flip many answers")
    told = [f"part {row.part} toward {row.toward} ({row.flips:.0%})" for row in counting.itertuples()]
    return Check(title, NOTED, f"the answers follow {listed(told, most=3)}")


def _cues(audit: Result) -> Check:
    title, verdicts = "the cues of a table", audit.cues["verdict"]
    if verdicts.empty:
        return Check(title, NOT_TESTED, "none was given")
    detail = "; ".join(
        f"{verdict}: {listed(list(own.index))}" for verdict, own in verdicts.groupby(verdicts, sort=False)
    )
    worst = verdicts.iloc[0]
    return Check(title, worst if worst in (CLEAR, UNDECIDED) else FOUND, detail)


def _copies(copies: Copies | None) -> Check:
    title = COPIES
    if copies is None:
        return Check(title, NOT_TESTED, "no training images were given")
    detail = f"{copies.found:,} of {_searched(copies)}"
    if copies.too_plain:
        detail += f"; {copies.too_plain:,} are too small or plain to match, so only their exact copies show"
    if copies.found:
        return Check(title, FOUND if copies.leave_doubt else NOTED, detail)
    return Check(f"exact {title}" if 2 * copies.too_plain > copies.checked else title, CLEAR, detail)


def _slices(audit: Result) -> Check:
    title, count = "similar images on which it fails", 0 if audit.slices is None else len(audit.slices)
    if not count:
        return Check(title, NOTED, "no slice was found, which rules nothing out")
    return Check(title, FOUND if len(audit.failing_slices) else NOTED, counted(count, "slice"))


def _factors(examined: Examined) -> Check:
    title = FACTORS
    told = [
        f"{row.factor.replace('_', ' ')} ({row.adjusted:.2f}"
        + (f", highest in {row.highest_in})" if isinstance(row.highest_in, str) else ")")
        for row in examined.tied_factors.itertuples()
    ]
    if not told:
        return Check(title, CLEAR, "none stands out")
    return Check(title, NOTED, f"by Balance's score from 0 to 1: {listed(told, most=_MOST_FACTORS_TOLD)}")


def copies_sentence(copies: Copies | None) -> str:
    """What a headline must say of copies, if anything."""
    if copies is None:
        return ""
    is_sample, share = copies.checked < copies.held_out, copies.found / copies.checked
    if not copies.leave_doubt and share <= 0.01:
        return f"Only {_searched(copies)} was searched for near copies." if is_sample else ""
    said = f"Of {_searched(copies)}, {copies.found:,} ({percent(share)}) are copies of training images."
    if not copies.are_left_out:
        return f"{said} So no score here says how the model does on new images: split the data by source."
    said += f" With them the model scores {copies.accuracy_with:.0%}, and all else here is without them."
    if not copies.leave_doubt:
        return said
    if is_sample:
        return f"{said} The images that were not searched still hold copies: split the data by source."
    left = f"The other {copies.held_out - copies.found:,}"
    doubt = "cannot tell how it does on new images" if copies.leave_too_few else "may hold more copies"
    return f"{said} {left} {doubt}: split the data by source."


def _searched(copies: Copies) -> str:
    sample = f"a sample of {copies.checked:,} of " if copies.checked < copies.held_out else ""
    return f"{sample}the {copies.held_out:,} held-out images"
