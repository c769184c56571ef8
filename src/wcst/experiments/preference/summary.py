"""Each measure's accuracy over seeds (the paper's Figures 3 and B.1)."""

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.quantity import Quantity
from wcst.experiments.statistics import groups, spread

COMPARED = [Quantity("preference", "accuracy", by=("measure",), paired_by="seed", widest=1)]


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    found = []
    for _, runs in groups(table):
        for labels, rows in groups(controls.learned_runs(runs), "measure"):
            found.append(labels | spread("accuracy", rows["accuracy"]) | controls.about_runs(runs))
    return pd.DataFrame(found)
