"""The audit against shortcuts planted on real faces: python -m benchmarks.planted UTKFACE FOLDER [SEED…]

UTKFACE is an archive or folder of that data set. FOLDER keeps the pictures and models, so a second run
trains nothing anew.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.planting import KINDS, faces, plant, train_small
from wcst.auditing.pictures.classifier import load
from wcst.auditing.pictures.fetch import fetch_model
from wcst.auditing.pictures.listing import list_pictures
from wcst.auditing.pictures.looks import VIEWS, write_looks
from wcst.auditing.pictures.outcome import read_outcomes
from wcst.auditing.pictures.predict import write_outputs
from wcst.auditing.pictures.remedies import try_remedy
from wcst.auditing.pictures.slices import find_slices
from wcst.auditing.pictures.stream import open_rows
from wcst.auditing.pictures.tables import fails
from wcst.auditing.pictures.targets import compare_remedies, remedy_rows
from wcst.auditing.settings import REMEDIES, Layout, RemedySettings, SliceSettings
from wcst.networks.loading.spec import ModelSpec

TOP, PRECISION, MARGIN = 25, 0.8, 0.10


def score(folder: Path, settings: RemedySettings) -> dict[str, object]:
    """One model's audit with the planted cue named, and again with it hidden."""
    pictures, spec = (
        folder / "pictures",
        ModelSpec("benchmarks.planting:small", str(folder / "weights.safetensors")),
    )
    listing = list_pictures(folder / "table.csv", pictures, Layout("gender", ["planted", "decoy"], "split"))
    files, labels = listing.rows["file"].tolist(), pd.factorize(listing.rows["label"], sort=True)[0]
    classifier = fetch_model(spec, listing.rows, pictures, None)
    classifier.write(folder / "model.safetensors")
    write_outputs(folder / "outputs.h5", classifier, listing.rows, pictures)
    write_looks(folder / "looks.h5", files, pictures)
    named, hidden = (
        read_outcomes(each, folder / "outputs.h5")[0] for each in (listing, replace(listing, cues=[]))
    )
    planted = (listing.rows["planted"] == "yes").to_numpy()
    hurt = planted == (listing.rows["label"] == "male").to_numpy()

    def true_worst_group(answers: pd.DataFrame) -> float:
        test = answers[(listing.rows["split"] == "test").to_numpy()[answers["row"]]]
        return (
            (test["predicted"] == labels[test["row"]])
            .groupby([labels[test["row"]], planted[test["row"]]])
            .mean()
            .min()
        )

    cues = named.audit.cues
    row = {
        "pull": cues.loc["planted", "pull"],
        "shift": cues.loc["planted", "shift"],
        "named": cues.loc["planted", "verdict"],
        "decoy": cues.loc["decoy", "verdict"],
    }
    with open_rows(folder / "looks.h5") as looks, open_rows(folder / "outputs.h5") as outputs:
        views = [looks[name] for name in VIEWS]
        slices = find_slices(views, labels, hidden.wrong, hidden.unseen)
        row["precision"] = hurt[slices[0].ranked[:TOP]].mean() if slices else np.nan
        row["slices"] = len(slices)
        row["alarm"] = any(fails(hidden, found) for found in slices)
        for prefix, outcome in (("", named), ("hidden ", hidden)):
            rows = remedy_rows(outcome, views, SliceSettings())
            row["none"] = true_worst_group(rows)
            tried = {
                name: try_remedy(
                    name,
                    load(spec, folder / "model.safetensors"),
                    rows,
                    pictures,
                    outputs["features"],
                    outcome.about["head"],
                    settings,
                )
                for name in REMEDIES
            }
            row |= {prefix + name: true_worst_group(answers) for name, answers in tried.items()}
            compared = compare_remedies(rows, tried.values())
            chosen = compared.loc[compared["chosen"], "remedy"].item()
            row[f"{prefix}chosen"] = row["none" if chosen == "none" else prefix + chosen]
    return row


def as_markdown(results: pd.DataFrame) -> str:
    """A row a shortcut, with the seeds' values side by side. Bold misses an aim."""
    goal = results["seed"].map(results[results["kind"] == "none"].set_index("seed")["none"]) - MARGIN
    taken = results["named"] == "shortcut"

    def cells(name: str, aim: pd.Series | float = 0) -> pd.Series:
        text = (100 * results[name]).map("{:.0f}".format)
        return text.mask(taken & (results[name] < aim), "**" + text + "**")

    columns = {
        "pull": results["pull"].map("{:.2f}".format),
        "shift": results["shift"].map("{:.2f}".format),
        "verdict": results["named"],
        "top 25": cells("precision", PRECISION),
        "slice fails": results["alarm"].map({True: "yes", False: "no"}),
        "before": cells("none"),
        **{name.replace("_", " "): cells(name) for name in REMEDIES},
        "chosen": cells("chosen", goal),
        "chosen, hidden": cells("hidden chosen", goal),
    }
    names = (results["kind"] + results["strength"].map(" {:g}".format)).replace("none 0", "none")
    table = pd.DataFrame(columns).groupby(names.rename("planted"), sort=False).agg(", ".join)
    table["verdict"] = table["verdict"].map(lambda words: ", ".join(dict.fromkeys(words.split(", "))))
    rows = [["planted", *table], ["---"] * (table.shape[1] + 1), *table.reset_index().to_numpy()]
    decoys = f"The decoy's verdicts: {results['decoy'].value_counts().to_dict()}"
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", decoys])


def main(source: Path, work: Path, seeds: list[int]) -> None:
    rows = []
    for seed in seeds:
        table = faces(source, seed)
        for kind, (_, strengths) in KINDS.items():
            for strength in strengths:
                folder = work / f"seed{seed}/{kind}-{strength}"
                if not (weights := folder / "weights.safetensors").exists():
                    train_small(table, plant(table, kind, strength, folder), seed, weights)
                rows.append(
                    {"seed": seed, "kind": kind, "strength": strength} | score(folder, RemedySettings())
                )
                pd.DataFrame(rows).to_csv(work / "planted.csv", index=False)
    print(as_markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), [int(seed) for seed in sys.argv[3:]] or [0])
