"""Linear probes before and after training, and how well the first foresees the preference."""

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.quantity import Quantity
from wcst.experiments.statistics import groups, rank_correlation, spread

COMPARED = [Quantity("decodability", "accuracy", by=("stage", "cue"), paired_by="seed", widest=1)]


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """`rank_correlation` is between the cues' means `before` and `used`."""
    found = []
    for labels, runs in groups(table):
        subject = controls.learned_runs(runs)
        means = subject.groupby(["stage", "cue"])["accuracy"].mean()
        for cue, rows in subject.groupby("cue", sort=False):
            row = {**labels, "cue": cue}
            for stage, scores in rows.groupby("stage", sort=False):
                row |= spread(str(stage), scores["accuracy"])
            correlation = rank_correlation(means["before"], means["used"])
            found.append(row | {"rank_correlation": correlation} | controls.about_runs(runs))
    return pd.DataFrame(found)
