"""Each cue's complexity, beside the paper's and the preference that was measured."""

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.quantity import Quantity
from wcst.experiments.statistics import SUBJECT, groups, rank_correlation

COMPARED = [Quantity("complexity_summary", "parameters", by=("cue",))]

_PAPER = {"color": "1.2K", "scale": "4.6K", "shape": "17.6K", "orientation": ">273K"}


def summarize(table: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """`parameters` is an upper bound for the budget of epochs, unless it is `more_than`.

    `failed_control` is about the runs that measured the `preference`.
    """
    preference, found = reference.set_index([*SUBJECT, "seed", "measure"])["accuracy"].to_dict(), []
    faults = {tuple(labels.values()): controls.of_models(rows) for labels, rows in groups(reference, "seed")}
    for labels, rows in groups(table, "repeat"):
        last = rows.sort_values("width", kind="stable").groupby("cue").last().loc[rows["cue"].unique()]
        measured = [preference[(*labels.values(), cue)] for cue in last.index]
        correlation = rank_correlation(last["parameters"] + ~last["solved"], measured)
        comparable = (labels["dataset"], labels["architecture"]) == ("dsprites", "resnet20")
        found += [
            {
                **labels,
                "cue": cue,
                "more_than": not row["solved"],
                **row[["parameters", "width", "epochs", "training_error", "test_accuracy"]],
                "paper": _PAPER.get(str(cue)) if comparable else None,
                "preference": accuracy,
                "rank_correlation": correlation,
                "failed_control": faults[tuple(labels.values())],
            }
            for (cue, row), accuracy in zip(last.iterrows(), measured, strict=True)
        ]
    return pd.DataFrame(found)
