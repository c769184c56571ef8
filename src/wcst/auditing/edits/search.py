"""Finding the strongest edit of each kind: screen all on a few pairs, then measure the best on fresh ones."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from wcst.auditing.edits.examiner import Examiner, Flips, difference
from wcst.auditing.edits.kinds import Degradation, Edit, Transplant, Window
from wcst.auditing.edits.pairs import Pool
from wcst.auditing.edits.regions import area, refined
from wcst.auditing.settings import FLIPS_THAT_COUNT, PASSES_FOR_TWO_CLASSES

# In forward passes or pairs, where there are the passes of two classes or more. With fewer, all shrink alike.
_PASSES_AFTER_SCREENING = 3600
_PASSES_TO_MEASURE = 1400
_MOST_MEASURED, _MORE_IF_UNDECIDED = 200, 150
_RESCREENED_PAIRS = 24
_REFINING_PAIRS = 16
_MOST_SCREENED, _FEWEST_SCREENED = 12, 5
_RESCREENED_WINDOWS, _RESCREENED_CLASSES = 5, 2
_COMPARED_PICTURES = 60
_PICTURES_TO_AGREE_ON = 12
_CLASSES_FOR_BANDS = 2
_FLIPS_OF_A_BAND = 0.5
_AREA_OF_A_THIN_BAND = 0.26


@dataclass(frozen=True)
class Measured:
    """The strongest edit of one kind."""

    edit: Edit
    toward: int
    """The class that the answers move to."""
    source: int | None
    """The class that they leave, for an edit without a donor. With a donor it is every other class."""
    flips: Flips
    counts: bool
    pairs: pd.DataFrame
    """Each `row` that it was measured on, what the model `said` of it, any `donor`, and `with_donor`:
    whether the answer then was `toward`."""


@dataclass
class Found:
    measured: list[Measured] = field(default_factory=list)
    screened: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The rough `flips` of each `edit` that takes a donor, `toward` each class."""
    tried: list[int] = field(default_factory=list)
    """The classes."""


def search(
    examiner: Examiner, screening: Pool, fresh: Pool, kinds: list[Edit], passes: int, spare: int
) -> Found:
    """It takes at most `passes` forward passes, and leaves `spare` of them unspent if it can."""
    if len(screening.edited) < 2 or not kinds:
        return Found()
    limit = examiner.passes + passes - spare
    scale = min(passes / PASSES_FOR_TWO_CLASSES, 1)
    places = [place for kind in kinds for place in kind.places()]
    tried, screened_pairs = _classes_to_try(screening, len(places), passes - _PASSES_AFTER_SCREENING * scale)
    measured_pairs = max(min(int(scale * _PASSES_TO_MEASURE / (2 * len(kinds))), _MOST_MEASURED), 1)
    examiner.speed_up(
        np.concatenate([screening.edited[label][:_PICTURES_TO_AGREE_ON] for label in tried[:2]])
    )
    with_donors: list[Edit] = [each for each in places if isinstance(each, Transplant)]
    with examiner.screening():
        screened = _screen(examiner, screening, with_donors, tried, screened_pairs)

    measured = []
    for kind in kinds:
        if isinstance(kind, Transplant):
            with examiner.screening():
                edit, toward = _strongest(examiner, screening, screened, kind, int(scale * _RESCREENED_PAIRS))
            pairs = fresh.toward(toward, measured_pairs)
            measured.append(_from_pairs(examiner, edit, examiner.followed(pairs, edit)))
        else:
            with examiner.screening():
                source, toward = _strongest_classes(examiner, screening, kind, tried, screened_pairs)
            measured.append(_without_donor(examiner, fresh, kind, source, toward, measured_pairs))

    measured.sort(key=lambda each: -each.flips.flips)
    for place, each in enumerate(measured):
        part_counts = any(other.counts and isinstance(other.edit, Transplant) for other in measured)
        # A frame that nearly counts may be just too thin for the bars.
        too_thin = each.edit.border and each.flips.flips > FLIPS_THAT_COUNT and not part_counts
        if too_thin or (each.counts and (each.edit.box or each.edit.border)):
            measured[place] = _with_better_region(examiner, screening, each, limit)
        elif isinstance(each.edit, Window) and not part_counts:
            measured[place] = _long_mark(examiner, screening, fresh, screened, each, limit) or each
    measured = _with_a_second_look(examiner, fresh, measured, limit)
    return Found(measured, screened, tried)


def _classes_to_try(pool: Pool, edits: int, passes: float) -> tuple[list[int], int]:
    """As many classes as the passes allow, the largest first, and the pairs for each."""
    largest_first = sorted(pool.edited, key=lambda label: -len(pool.edited[label]))
    # The controls cost as much as two classes.
    pairs = int(np.clip(passes // (edits * (len(largest_first) + 2)), _FEWEST_SCREENED, _MOST_SCREENED))
    affordable = int(passes // (edits * pairs)) - 2
    return largest_first[: max(affordable, 2)], pairs


def _screen(examiner: Examiner, pool: Pool, edits: list[Edit], tried: list[int], count: int) -> pd.DataFrame:
    """All classes share the controls of a few pairs, since an edit's seams are the same for each."""
    if not edits:
        return pd.DataFrame(columns=["edit", "kind", "toward", "flips", "margin"])
    pairs = pd.concat([pool.toward(label, count) for label in tried], ignore_index=True)
    replies = examiner.replies(pairs, edits)
    controlled = pairs.sample(2 * count, random_state=pool.random)
    with_control = examiner.replies(controlled, edits, "control").said
    tables = []
    for label in tried:
        own = (pairs["toward"] == label).to_numpy()
        of_others = with_control[(controlled["said"] != label).to_numpy()]
        from_seams = (of_others == label).sum(0) / max(len(of_others), 1)
        flips = (replies.said[own] == label).mean(0) - from_seams
        columns = {"edit": edits, "kind": [edit.name for edit in edits], "toward": label, "flips": flips}
        tables.append(pd.DataFrame(columns | {"margin": replies.margin[own].mean(0)}))
    return pd.concat(tables, ignore_index=True)


def _strongest(
    examiner: Examiner, pool: Pool, screened: pd.DataFrame, kind: Edit, count: int
) -> tuple[Edit, int]:
    """The place and the class of one kind that do best, when the best few are screened once more."""
    ranked = screened[screened["kind"] == kind.name].sort_values(
        ["flips", "margin"], ascending=False, kind="stable"
    )
    best_few = ranked.head(_RESCREENED_WINDOWS if isinstance(kind, Window) else _RESCREENED_CLASSES)
    pairs = {toward: pool.toward(toward, count) for toward in best_few["toward"].unique()}
    scores = [
        row.flips + 2 * examiner.flips(examiner.followed(pairs[row.toward], row.edit)).flips
        for row in best_few.itertuples()
    ]
    best = best_few.iloc[int(np.argmax(scores))]
    return best["edit"], int(best["toward"])


def _strongest_classes(
    examiner: Examiner, pool: Pool, edit: Edit, tried: list[int], count: int
) -> tuple[int, int]:
    """The class that most goes to another under an edit without a donor, and that other."""
    rows = np.concatenate([pool.of_class(label, count) for label in tried])
    pairs = pd.DataFrame({"row": rows, "said": pool.labels[rows]})
    said = examiner.replies(pairs, [edit]).said[:, 0]
    classes = list(pool.edited)
    moves = pd.crosstab(pairs["said"], said).reindex(index=classes, columns=classes, fill_value=0).to_numpy()
    net = (moves - moves.T).astype(float)
    np.fill_diagonal(net, -np.inf)
    source, toward = np.unravel_index(net.argmax(), net.shape)
    return classes[source], classes[toward]


def _from_pairs(examiner: Examiner, edit: Edit, followed: pd.DataFrame) -> Measured:
    flips = examiner.flips(followed)
    return Measured(
        edit, int(followed["toward"].iloc[0]), None, flips, flips.low > FLIPS_THAT_COUNT, followed
    )


def _without_donor(
    examiner: Examiner, pool: Pool, edit: Edit, source: int, toward: int, count: int
) -> Measured:
    """How much more often the edit sends `source` to `toward` than the reverse."""
    rows, reverse_rows = (
        pool.of_class(label, min(count, len(pool.edited[label]))) for label in (source, toward)
    )
    went = examiner.answers(rows, source, edit) == toward
    came_back = examiner.answers(reverse_rows, toward, edit) == source
    flips = difference(went, examiner.worth(rows), came_back, examiner.worth(reverse_rows))
    counts = flips.low > FLIPS_THAT_COUNT
    if counts and isinstance(edit, Degradation):
        # A model that merely breaks under a degradation is brittle, and has learned nothing from it.
        gaining, losing = (pool.donors[label][:_COMPARED_PICTURES] for label in (toward, source))
        counts = edit.is_more_in(map(examiner.gallery, gaining), map(examiner.gallery, losing))
    pairs = pd.DataFrame({"row": rows, "said": source, "with_donor": went})
    return Measured(edit, toward, source, flips, counts, pairs)


def _with_a_second_look(
    examiner: Examiner, pool: Pool, measured: list[Measured], limit: int
) -> list[Measured]:
    """Edits whose interval holds the line get more pairs, the strongest first, unless one counts already."""
    measured = list(measured)
    for place, each in enumerate(measured):
        is_undecided = each.flips.low <= FLIPS_THAT_COUNT < each.flips.high
        affordable = examiner.passes + 2 * (len(each.pairs) + _MORE_IF_UNDECIDED) <= limit
        if not is_undecided or not affordable or any(other.counts for other in measured):
            continue
        count = len(each.pairs) + _MORE_IF_UNDECIDED
        # All are drawn anew, so that the first look's luck does not carry over.
        if each.source is None:
            followed = examiner.followed(pool.toward(each.toward, count), each.edit)
            measured[place] = _from_pairs(examiner, each.edit, followed)
        else:
            measured[place] = _without_donor(examiner, pool, each.edit, each.source, each.toward, count)
    return measured


def _long_mark(
    examiner: Examiner, screening: Pool, fresh: Pool, screened: pd.DataFrame, window: Measured, limit: int
) -> Measured | None:
    """A mark such as a line of text, of which no one window holds enough.

    Any region flips more as it grows. So a band must flip more than a window has to, and also be thin.
    """
    bands = Window("window").bands()
    count = len(window.pairs)
    if examiner.passes + len(bands) * _MOST_SCREENED * (_CLASSES_FOR_BANDS + 2) + 2 * count > limit:
        return None
    by_class = screened[screened["kind"] == "window"].groupby("toward")["flips"]
    likeliest = by_class.apply(lambda flips: flips.nlargest(3).mean()).nlargest(_CLASSES_FOR_BANDS)
    with examiner.screening():
        ranked = _screen(examiner, screening, bands, likeliest.index.tolist(), _MOST_SCREENED)
    best = ranked.sort_values(["flips", "margin"], ascending=False).iloc[0]
    if best["flips"] < _FLIPS_OF_A_BAND:
        return None
    band = _from_pairs(
        examiner, best["edit"], examiner.followed(fresh.toward(best["toward"], count), best["edit"])
    )
    if band.flips.low <= _FLIPS_OF_A_BAND:
        return None
    band = _with_better_region(examiner, screening, band, limit)
    return band if area(band.edit) <= _AREA_OF_A_THIN_BAND else None


def _with_better_region(examiner: Examiner, pool: Pool, measured: Measured, limit: int) -> Measured:
    """The region is chosen on pairs in both directions, since only all of a mark can remove its effect."""
    both_ways = [draw(measured.toward, _REFINING_PAIRS) for draw in (pool.toward, pool.away_from)]
    to_measure_again = 2 * len(measured.pairs)
    with examiner.screening():
        edit = refined(measured.edit, examiner, pd.concat(both_ways), limit - to_measure_again)
    if edit == measured.edit:
        return measured
    again = _from_pairs(examiner, edit, examiner.followed(measured.pairs, edit))
    return again if again.counts else measured
