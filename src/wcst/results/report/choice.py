"""Which cue one model chose, how sure that is, and whether the pairing of classes had a say."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.pairing.effect import PairingEffect, pairing_effect, pairings_by_seed
from wcst.experiments.ranking import is_top, ranked
from wcst.experiments.statistics import accuracies
from wcst.results.claims.criteria import ACCURACY, FAILS, HOLDS, Comparison


@dataclass(frozen=True)
class Choice:
    name: str
    runs: pd.DataFrame
    """The model's rows of the preference table."""

    @cached_property
    def counted(self) -> pd.DataFrame:
        return controls.learned_runs(self.runs)

    @cached_property
    def by_seed(self) -> pd.DataFrame:
        return accuracies(self.counted, "seed")

    @cached_property
    def order(self) -> list[str]:
        return ranked(self.by_seed.mean().to_dict())

    @cached_property
    def lead(self) -> Comparison:
        """Of the first cue over the second."""
        return self._compared(*self.order[:2])

    @property
    def chosen(self) -> str | None:
        """The top cue of a single run. Of several, the cue that is surely ahead of every other."""
        first, *others = self.order
        if len(self.by_seed) == 1:
            return first if is_top(first, self.by_seed.iloc[0].to_dict()) else None
        return first if all(self._compared(first, other).verdict == HOLDS for other in others) else None

    @property
    def has_one_pairing(self) -> bool:
        return len(self.by_seed) > 1 and len(set(pairings_by_seed(self.runs).values())) == 1

    @property
    def has_configs_pairing(self) -> bool:
        pairings = pairings_by_seed(self.counted).values()
        return all(list(order) == sorted(order) for pairing in pairings for order in pairing)

    def in_words(self) -> str:
        means, (first, second) = self.by_seed.mean(), self.order[:2]
        scores = f"{self.name} scores {means[first]:.0%} on {first}, then {means[second]:.0%} on {second}."
        return " ".join(filter(None, [scores, self._how_sure(), self._failures(), *self._by_pairing()]))

    def _compared(self, higher: str, lower: str) -> Comparison:
        return Comparison(name="lead", values=(self.by_seed[higher] - self.by_seed[lower]).tolist())

    def _how_sure(self) -> str:
        if len(self.by_seed) < 2:
            return "One run cannot say how sure that is."
        verdicts = {HOLDS: "The lead is clear", FAILS: "The two are level"}
        verdict = verdicts.get(self.lead.verdict, "The lead is not certain")
        start, end = (100 * share for share in self.lead.interval)
        return f"{verdict}: {start:.1f} to {end:.1f} points (95% interval, {len(self.by_seed)} seeds)."

    def _failures(self) -> str:
        tally = controls.tally_runs(self.runs)
        if not tally.failed:
            return ""
        if tally.failed == tally.total:
            diagonal = self.by_seed["diagonal"].mean()
            scores = f"Where the cues agree it scores {diagonal:.0%}."
            return f"But it has not learned its task, so this decides nothing. {scores}"
        left_out = f"Left out, for not learning the task: {tally.failed} of {tally.total} runs."
        return left_out if tally.decides else f"{left_out} That is too many for this to decide anything."

    def _effect(self, higher: str, lower: str) -> PairingEffect | None:
        return pairing_effect(
            self._compared(higher, lower).values, list(pairings_by_seed(self.counted).values())
        )

    def _by_pairing(self) -> list[str]:
        if len(self.by_seed) < 2 or self.has_one_pairing:
            return []
        effect = self._effect(*self.order[:2])
        if not effect:
            return ["So few seeds cannot tell how much of their spread comes from the pairing of classes."]
        share = (
            f"The pairing of classes accounts for about {effect.share:.0%} of the lead's variance over seeds"
        )
        sentences = [
            f"{share}: by pairing, it is {_points(effect)}."
            if effect.is_sure
            else f"{share}, which may be chance."
        ]
        for higher, lower in pairwise(self.order):
            effect = self._effect(higher, lower)
            if not effect or not effect.is_sure or not effect.lowest < ACCURACY.margin < effect.highest:
                continue
            worst = f"{lower} is ahead" if effect.lowest < -ACCURACY.margin else "the two are about level"
            depends = f"The lead of {higher} over {lower} depends on the pairing ({_points(effect)})"
            sentences.append(f"{depends}: under one, {worst}.")
        return sentences


def _points(effect: PairingEffect) -> str:
    return f"{100 * effect.lowest:.1f} to {100 * effect.highest:.1f} points"
