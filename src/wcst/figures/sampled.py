"""What a footnote says of a study that had only a part of one of the paper's data sets."""

from collections.abc import Mapping

import pandas as pd

from wcst.figures.titles import listed, percent

_WHOLE = {"dsprites": 737_280, "utkface": 23_708}


def with_samples(note: str, counts: pd.DataFrame, kinds: Mapping[str, str], titles: Mapping[str, str]) -> str:
    """`counts` is tables/datasets.csv. No setting tells how many images a local file holds."""
    found = counts[counts["what"] == "found"].set_index("dataset")["count"]
    shares = {name: found[name] / _WHOLE[kind] for name, kind in kinds.items() if kind in _WHOLE}
    samples = [f"{percent(share)} of {titles[name]}" for name, share in shares.items() if share < 1]
    return f"{note} The data is a sample: {listed(samples)}.".strip() if samples else note
