"""Finding the strongest edit of each kind: screen all on a few pairs, then measure the best on fresh ones."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from wcst.auditing.edits import spots
from wcst.auditing.edits.degradations import Degradation
from wcst.auditing.edits.edit import Edit
from wcst.auditing.edits.examiner import Examiner, Measured
from wcst.auditing.edits.pairs import Pools
from wcst.auditing.edits.regions import area, refined
from wcst.auditing.edits.transplants import (
    Background,
    Colour,
    Part,
    Region,
    Roaming,
    Spot,
    Transplant,
    Window,
)
from wcst.auditing.edits.without_donor import between_classes, pooled, strongest_classes
from wcst.auditing.settings import FLIPS_THAT_COUNT, MANY_CLASSES, MOST_PASSES, PASSES_FOR_TWO_CLASSES

# In forward passes or pairs, where there are the passes of two classes or more. With fewer, all shrink alike.
_PASSES_AFTER_SCREENING = 3600
_PASSES_TO_MEASURE = 1400
_MOST_MEASURED, _MORE_IF_UNDECIDED = 200, 150
_RESCREENED_PAIRS = 24
_REFINING_PAIRS = 16
_MOST_SCREENED, _FEWEST_SCREENED = 12, 5
_RESCREENED_WINDOWS, _RESCREENED_CLASSES = 5, 2
_PICTURES_TO_AGREE_ON = 12
_CLASSES_FOR_BANDS = 2
_FLIPS_OF_A_BAND = 0.5
_AREA_OF_A_THIN_BAND = 0.26
_POOLED_OF_FEW, _POOLED_OF_MANY = 0.06, 0.2  # Shares of the passes.
_DEGRADED_PAIRS = 60
_PAIRS_FOR_A_PART = 64
_SPOTS_IN_A_REGION = 0.8


@dataclass
class Found:
    measured: list[Measured] = field(default_factory=list)
    screened: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The rough `flips` of each window and frame, `toward` each class."""
    tried: list[int] = field(default_factory=list)
    """The classes."""


def passes_for(classes: int) -> int:
    """The most for the edits other than spots and parts."""
    return PASSES_FOR_TWO_CLASSES if classes == 2 else MOST_PASSES


def expected_passes(kinds: list[Edit], classes: int) -> int:
    """For a progress bar."""
    for_spots = min(spots.usual_passes(classes), MOST_PASSES) * sum(isinstance(each, Spot) for each in kinds)
    for_parts = 2 * _PAIRS_FOR_A_PART * sum(isinstance(each, Part) for each in kinds)
    return passes_for(classes) + for_spots + for_parts


class Search:
    """It takes at most `passes` forward passes, and leaves `spare` of them unspent if it can.

    Spots get `spot_passes` more, and parts a fixed number each.
    """

    def __init__(
        self,
        examiner: Examiner,
        pools: Pools,
        kinds: list[Edit],
        passes: int,
        spare: int = 0,
        spot_passes: int = MOST_PASSES,
    ) -> None:
        self.examiner, self.pools, self.kinds, self.spot_passes = examiner, pools, kinds, spot_passes
        self.limit = examiner.passes + passes - spare
        self.scale = min(passes / PASSES_FOR_TWO_CLASSES, 1)
        self.has_many_classes = pools.held_out["label"].nunique() >= MANY_CLASSES
        self.pooled_passes = int(passes * (_POOLED_OF_MANY if self.has_many_classes else _POOLED_OF_FEW))

        budgeted = [kind for kind in kinds if not isinstance(kind, Roaming)]
        places = max(sum(len(kind.places()) for kind in budgeted), 1)
        self.tried, self.screened_pairs = self._classes_to_try(
            places, passes - self.pooled_passes - _PASSES_AFTER_SCREENING * self.scale
        )
        pairs = self.scale * _PASSES_TO_MEASURE / (2 * max(len(budgeted), 1))
        self.measured_pairs = int(np.clip(pairs, 1, _MOST_MEASURED))

    def run(self) -> Found:
        if not self.kinds or self.pools.held_out.empty:
            return Found()
        self.examiner.speed_up(self.pools.held_out["row"].to_numpy()[:_PICTURES_TO_AGREE_ON])
        measured = self._without_donors([kind for kind in self.kinds if not isinstance(kind, Transplant)])
        if not self.tried:
            return Found(measured)

        whole: list[Edit] = [kind for kind in self.kinds if isinstance(kind, Colour | Background)]
        measured += self._with_donors(whole, self._screen(whole, self.tried, self.screened_pairs))
        measured = self._with_a_second_look(measured)

        if any(each.counts and isinstance(each.edit, Degradation) for each in measured):
            self.limit -= 3 * 2 * _DEGRADED_PAIRS  # For the regions' explanations.
        # A region carries its donor's color too, and must not stand in for it.
        matched = any(each.counts and isinstance(each.edit, Colour) for each in measured)
        regions = [
            replace(kind, matched=matched)
            for kind in self.kinds
            if isinstance(kind, Region) and kind not in whole
        ]
        fixed: list[Edit] = [kind for kind in regions if not isinstance(kind, Roaming)]
        screened = self._screen(
            [each for kind in fixed for each in kind.places()], self.tried, self.screened_pairs
        )
        first_looks = self._with_better_regions(self._with_donors(fixed, screened), screened, measured)
        measured += self._with_a_second_look(first_looks, measured)
        measured += self._roaming([kind for kind in regions if isinstance(kind, Roaming)])
        return Found(self._with_explanations(measured), screened, self.tried)

    def _classes_to_try(self, edits: int, passes: float) -> tuple[list[int], int]:
        """As many classes as the passes allow, the largest first, and the pairs for each."""
        edited = self.pools.screening.edited
        largest_first = sorted(edited, key=lambda label: -len(edited[label])) if len(edited) > 1 else []
        # The controls cost as much as one more class.
        pairs = int(np.clip(passes // (edits * (len(largest_first) + 1)), _FEWEST_SCREENED, _MOST_SCREENED))
        affordable = int(passes // (edits * pairs)) - 1
        return largest_first[: max(affordable, 2)], pairs

    def _without_donors(self, kinds: list[Edit]) -> list[Measured]:
        """The strongest pair of classes. Of many classes, unless such a pair counts, all together."""
        examiner, (screening, fresh, held_out), measured = self.examiner, self.pools, []
        for kind in kinds if self.tried or self.has_many_classes else ():
            found = pooled(examiner, held_out.head(max(self.pooled_passes // len(kinds), 1)), kind)
            if self.tried:
                classes = strongest_classes(examiner, screening, kind, self.tried, self.screened_pairs)
                pair = between_classes(examiner, fresh, kind, *classes, self.measured_pairs)
                if pair.counts or not (self.has_many_classes and found.counts):
                    found = replace(pair, lost=found.lost)
            measured.append(found)
        return measured

    def _screen(self, edits: list[Edit], tried: list[int], count: int) -> pd.DataFrame:
        """All classes share the controls of a few pairs, since an edit's seams are the same for each."""
        if not edits:
            return pd.DataFrame(columns=["edit", "kind", "toward", "flips", "margin"])
        pool = self.pools.screening
        pairs = pd.concat([pool.toward(label, count) for label in tried], ignore_index=True)
        controlled = pairs.iloc[:: len(tried)]
        with self.examiner.screening():
            replies = self.examiner.replies(pairs, edits)
            with_control = self.examiner.replies(controlled, edits, "control").said
        tables = []
        for label in tried:
            own = (pairs["toward"] == label).to_numpy()
            of_others = with_control[(controlled["said"] != label).to_numpy()]
            from_seams = (of_others == label).sum(0) / max(len(of_others), 1)
            flips = (replies.said[own] == label).mean(0) - from_seams
            columns = {"edit": edits, "kind": [edit.name for edit in edits], "toward": label, "flips": flips}
            tables.append(pd.DataFrame(columns | {"margin": replies.margin[own].mean(0)}))
        return pd.concat(tables, ignore_index=True)

    def _with_donors(self, kinds: list[Edit], screened: pd.DataFrame) -> list[Measured]:
        """Of each kind, the place and the class that do best when the best few are screened once more."""
        measured, count = [], max(int(self.scale * _RESCREENED_PAIRS), 1)
        ranked = screened.sort_values(["flips", "margin"], ascending=False, kind="stable")
        for kind in kinds:
            few = _RESCREENED_WINDOWS if isinstance(kind, Window) else _RESCREENED_CLASSES
            best_few = ranked[ranked["kind"] == kind.name].head(few)
            pairs = {
                label: self.pools.screening.toward(label, count) for label in best_few["toward"].unique()
            }
            with self.examiner.screening():
                scores = [
                    row.flips + 2 * self.examiner.measured(pairs[row.toward], row.edit).flips.flips
                    for row in best_few.itertuples()
                ]
            best = best_few.iloc[int(np.argmax(scores))]
            measured.append(self._on_fresh_pairs(best["edit"], best["toward"], self.measured_pairs))
        return sorted(measured, key=lambda each: -each.flips.flips)

    def _on_fresh_pairs(self, edit: Edit, toward: int, count: int) -> Measured:
        return self.examiner.measured(self.pools.fresh.toward(toward, count), edit)

    def _affords(self, passes: int) -> bool:
        return self.examiner.passes + passes <= self.limit

    def _with_a_second_look(
        self, measured: list[Measured], others: list[Measured] | None = None
    ) -> list[Measured]:
        """Edits whose interval holds the line get more pairs, unless one with a donor counts already."""
        measured, count = list(measured), self.measured_pairs + _MORE_IF_UNDECIDED
        for place, each in enumerate(measured):
            has_more_images = len(each.pairs) >= self.measured_pairs
            if not (each.is_undecided and has_more_images and self._affords(2 * count)):
                continue
            if _a_transplant_counts([*measured, *(others or ())]):
                break
            # All are drawn anew, so that the first look's luck does not carry over.
            if isinstance(each.edit, Transplant):
                measured[place] = self._on_fresh_pairs(each.edit, each.toward, count)
            elif each.source is not None:
                again = between_classes(
                    self.examiner, self.pools.fresh, each.edit, each.source, each.toward, count
                )
                measured[place] = replace(again, lost=each.lost)
        return measured

    def _with_better_regions(
        self, regions: list[Measured], screened: pd.DataFrame, others: list[Measured]
    ) -> list[Measured]:
        regions = list(regions)
        for place, each in enumerate(regions):
            is_explained = _a_transplant_counts([*regions, *others])
            # A frame that nearly counts may be just too thin for the bars.
            too_thin = each.edit.border and each.flips.flips > FLIPS_THAT_COUNT and not is_explained
            if each.edit.border and any(
                other.counts and isinstance(other.edit, Background) for other in others
            ):
                continue  # It would only grow into the background.
            if each.counts or too_thin:
                regions[place] = self._refined(each)
            elif isinstance(each.edit, Window) and not is_explained:
                regions[place] = self._long_mark(each.edit, screened) or each
        return regions

    def _long_mark(self, window: Window, screened: pd.DataFrame) -> Measured | None:
        """A mark such as a line of text, of which no one window holds enough.

        Any region flips more as it grows. So a band must flip more than a window has to, and also be thin.
        """
        bands = window.bands()
        if not self._affords(
            len(bands) * _MOST_SCREENED * (_CLASSES_FOR_BANDS + 1) + 2 * self.measured_pairs
        ):
            return None
        by_class = screened[screened["kind"] == "window"].groupby("toward")["flips"]
        likeliest = by_class.apply(lambda flips: flips.nlargest(3).mean()).nlargest(_CLASSES_FOR_BANDS)
        ranked = self._screen(bands, likeliest.index.tolist(), _MOST_SCREENED)
        best = ranked.sort_values(["flips", "margin"], ascending=False).iloc[0]
        if best["flips"] < _FLIPS_OF_A_BAND:
            return None
        band = self._on_fresh_pairs(best["edit"], best["toward"], self.measured_pairs)
        if band.flips.low <= _FLIPS_OF_A_BAND:
            return None
        band = self._refined(band)
        return band if area(band.edit) <= _AREA_OF_A_THIN_BAND else None

    def _refined(self, measured: Measured) -> Measured:
        """The region is chosen on pairs in both directions, since only all of a mark removes its effect."""
        pool = self.pools.screening
        both_ways = [draw(measured.toward, _REFINING_PAIRS) for draw in (pool.toward, pool.away_from)]
        to_measure_again = 2 * len(measured.pairs)
        with self.examiner.screening():
            edit = refined(measured.edit, self.examiner, pd.concat(both_ways), self.limit - to_measure_again)
        if edit == measured.edit:
            return measured
        again = self.examiner.measured(measured.pairs, edit)
        return again if again.counts else measured

    def _roaming(self, kinds: list[Roaming]) -> list[Measured]:
        examiner, pool, measured = replace(self.examiner), self.pools.both, []  # It counts its own passes.
        for kind in kinds:
            if isinstance(kind, Spot):
                measured.append(spots.find_spots(examiner, self.pools, kind, self.tried, self.spot_passes))
            elif isinstance(kind, Part) and kind.masks:
                count = _MOST_MEASURED if kind.unwanted else _PAIRS_FOR_A_PART
                pairs = pool.with_donors(pool.draw(np.array(list(kind.masks)), count))
                measured.append(examiner.measured(pairs, kind))
        return measured

    def _with_explanations(self, measured: list[Measured]) -> list[Measured]:
        """A region also carries its donor's blur, and a spot may only be the mark that a window has found."""
        counted = sorted((each for each in measured if each.counts), key=lambda each: -each.flips.flips)
        degradation = next((each.edit for each in counted if isinstance(each.edit, Degradation)), None)
        fixed = [each.edit for each in counted if each.edit.box or each.edit.border]

        def explanation(found: Measured) -> str | None:
            if not found.counts or not isinstance(found.edit, Region) or isinstance(found.edit, Part):
                return None
            if degradation and not self._counts_if_degraded(found, degradation):
                return degradation.name
            holding = (edit.name for edit in fixed if isinstance(found.edit, Spot) and _holds(edit, found))
            return next(holding, None)

        return [replace(each, explained_by=explanation(each)) for each in measured]

    def _counts_if_degraded(self, found: Measured, degradation: Edit) -> bool:
        gallery = self.examiner.gallery
        examiner = replace(self.examiner, gallery=lambda row: degradation.apply(gallery(row), seed=row))
        return examiner.measured(found.pairs.head(_DEGRADED_PAIRS), found.edit).counts


def _a_transplant_counts(measured: list[Measured]) -> bool:
    return any(each.counts and isinstance(each.edit, Transplant) for each in measured)


def _holds(region: Edit, spot: Measured) -> bool:
    """Whether nearly all spots that flip an answer touch the region."""
    assert isinstance(region, Region) and isinstance(spot.edit, Spot)
    masks = [spot.edit.masks[donor] for donor in spot.pairs.loc[spot.pairs["with_donor"], "donor"]]
    return bool(np.mean([(mask & region.taken(*mask.shape)).any() for mask in masks]) >= _SPOTS_IN_A_REGION)
