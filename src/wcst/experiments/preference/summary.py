"""Each measure's accuracy over seeds (the paper's Figures 3 and B.1)."""

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.quantity import Quantity
from wcst.experiments.statistics import groups, spread

COMPARED = [Quantity("preference", "accuracy", by=("measure",), paired_by="seed")]


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {**labels, **spread("accuracy", rows["accuracy"]), "seeds": len(rows)}
        | {"failed_control": controls.of_models(model)}
        for _, model in groups(table)
        for labels, rows in groups(model, "measure")
    )
