import pandas as pd

from wcst.csvfile import read_csv, write_csv
from wcst.experiments.preference.counts import by_run, gather


def test_counts_come_back_from_their_table_whatever_the_cues_are_called(tmp_path):
    counts = [
        pd.DataFrame({"seed": [0, 1], "size": [1, 1], "predicted": [0, 1], "pictures": [3, 4]}),
        pd.DataFrame({"size": [0], "predicted": [1], "pictures": [5]}),
        pd.DataFrame({"size": [1], "predicted": [1], "pictures": [6]}),
    ]
    labels = [{"cue_set": name, "seed": seed} for name, seed in (("two", 9), ("one", 9), ("one", 2))]
    write_csv(tmp_path / "counts.csv", gather(labels, counts))
    found = by_run(read_csv(tmp_path / "counts.csv"))
    assert [each.to_dict("list") for each in found] == [each.to_dict("list") for each in counts]
