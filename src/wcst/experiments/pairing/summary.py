"""The spread of each cue's accuracy over the pairings of classes, each a mean over seeds."""

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.quantity import Quantity
from wcst.experiments.ranking import is_top, ranked
from wcst.experiments.statistics import accuracies, groups, spread

COMPARED = [Quantity("pairing", "accuracy", by=("classes", "measure"), paired_by="seed")]


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """`orders` counts the different rankings of the cues among the pairings."""
    found = []
    for labels, rows in groups(table):
        by_pairing = accuracies(rows, "pairing").drop(columns="diagonal")
        each = by_pairing.to_dict("records")
        found += [
            {
                **labels,
                "cue": cue,
                **spread("accuracy", by_pairing[cue]),
                "lowest": by_pairing[cue].min(),
                "highest": by_pairing[cue].max(),
                "times_top": sum(is_top(cue, scores) for scores in each),
                "pairings": len(each),
                "orders": len({tuple(ranked(scores)) for scores in each}),
                "failed_control": controls.of_models(rows),
            }
            for cue in by_pairing
        ]
    return pd.DataFrame(found)
