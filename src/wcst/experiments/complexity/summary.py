"""Each cue's complexity, beside the paper's and the preference that was measured."""

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.quantity import Quantity
from wcst.experiments.statistics import groups, rank_correlation

COMPARED = [Quantity("complexity_summary", "parameters", by=("cue",))]

_PAPER = {"color": "1.2K", "scale": "4.6K", "shape": "17.6K", "orientation": ">273K"}
_ROUNDING = 1e-9
MEMORISED = "a model has only memorised its images"


def summarize(table: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """`parameters` is an upper bound for the budget of epochs, unless it is `more_than`.

    `reference` has the preference runs of the repeats' seeds. A repeat's `rank_correlation` rests on that run
    and on every cue, so `correlation_failed` has all their faults.
    """
    runs = {tuple(labels.values()): rows for labels, rows in groups(reference, "seed")}
    found = []
    for labels, rows in groups(table, "repeat"):
        last = rows.sort_values("width", kind="stable").groupby("cue").last().loc[rows["cue"].unique()]
        run = runs[tuple(labels.values())]
        preference = run.set_index("measure")["accuracy"][last.index]
        memorised = last["solved"] & (last["test_accuracy"] <= controls.GENERALISES + _ROUNDING)
        faults = memorised.map({True: MEMORISED, False: ""})
        # A cue that the widest model does not fit ranks above one that it does.
        ranks = last["parameters"].where(last["solved"], last["parameters"] + 1)
        is_the_papers = (labels["dataset"], labels["architecture"]) == ("dsprites", "resnet20")
        for cue, row in last.iterrows():
            found.append(
                {
                    **labels,
                    "cue": cue,
                    "more_than": not row["solved"],
                    **row[["parameters", "width", "epochs", "training_error", "test_accuracy"]],
                    "paper": _PAPER.get(str(cue)) if is_the_papers else None,
                    "preference": preference[cue],
                    "failed_control": faults[cue],
                    "rank_correlation": rank_correlation(ranks, preference),
                    "correlation_failed": controls.joined([*faults, controls.tally_runs(run).faults]),
                }
            )
    return pd.DataFrame(found)
