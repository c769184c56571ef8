"""The preference test by pairing: each cue's range over the pairings, and their share of its spread."""

import math

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.pairing.effect import pairing_effect, pairings_by_seed
from wcst.experiments.points import swept_keys
from wcst.experiments.ranking import is_top, ranked
from wcst.experiments.statistics import accuracies, groups, spread


def with_numbered_pairings(preference: pd.DataFrame) -> pd.DataFrame:
    """`pairing` becomes a number, counted within each split as the seeds come, and `classes` names it."""
    named = preference.get("pairing", pd.Series(math.nan, preference.index))
    classes = named.astype(object).fillna("as in the config")  # A run that was kept from an earlier release.
    splits = [preference[name] for name in ("dataset", "cue_set", *swept_keys(preference))]
    numbers = classes.groupby(splits, dropna=False).transform(lambda names: pd.factorize(names)[0])
    return preference.assign(pairing=numbers.astype(int), classes=classes)


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """`orders` counts the different rankings of the cues among the pairings.

    `pairings_share` is of the variance over seeds, and is missing where too few seeds are paired alike.
    """
    found = []
    for labels, runs in groups(table):
        rows = controls.learned_runs(runs)
        by_pairing, by_seed = accuracies(rows, "pairing").drop(columns="diagonal"), accuracies(rows, "seed")
        each = by_pairing.to_dict("records")
        for cue in by_pairing:
            effect = pairing_effect(by_seed[cue].tolist(), list(pairings_by_seed(rows).values()))
            found.append(
                {
                    **labels,
                    "cue": cue,
                    **spread("accuracy", by_pairing[cue]),
                    "lowest": by_pairing[cue].min(),
                    "highest": by_pairing[cue].max(),
                    "times_top": sum(is_top(cue, scores) for scores in each),
                    "pairings": len(each),
                    "orders": len({tuple(ranked(scores)) for scores in each}),
                    "pairings_share": effect.share if effect else math.nan,
                    "beyond_chance": bool(effect and effect.is_sure),
                    **controls.about_runs(runs),
                }
            )
    return pd.DataFrame(found)
