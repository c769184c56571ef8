"""How far each solution got."""

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.quantity import Quantity
from wcst.experiments.ranking import ranked
from wcst.experiments.statistics import groups

COMPARED = [Quantity("solutions_summary", "accuracy", by=("cue",), widest=1)]


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    found = []
    for labels, rows in groups(table, "cue", "repeat"):
        scores, first = dict(zip(rows["measure"], rows["accuracy"], strict=True)), rows.iloc[0]
        found.append(
            {
                **labels,
                **first[["epochs", "training_error", "diagonal_error", "final_loss", "description_length"]],
                "accuracy": scores[labels["cue"]],
                "top_cue": ranked(scores)[0],
                "converged": first["converged"],
                "failed_control": controls.of_solutions(rows.assign(own_accuracy=scores[labels["cue"]])),
            }
        )
    return pd.DataFrame(found)
