"""From class folders, or from arrays, to a comparison of methods."""

import numpy as np
import pandas as pd
import yaml
from browser import look_at
from PIL import Image
from projects import wcst

from wcst.networks.training.weights import read_weights

KEY = "datasets.pets.cues.tint.strength"
QUICK = {
    "seeds": [0, 1],
    "image_size": 8,
    "compute": {"device": "cpu"},
    "run": {"architectures": ["plain", "decoupled"], "experiments": ["preference"]},
    "preference": {"epochs": 1, "batch_size": 20, "curve_points": 2},
    "architectures": {
        "plain": {
            "model": "ffnet",
            "options": {"hidden": [16]},
            "learning_rate": 0.01,
            "title": "Plain & $imple",
        },
        "decoupled": {
            "extends": "plain",
            "frozen": True,
            "loss": {"function": "wcst.networks.recipes:spectral_decoupling", "strength": 0.01},
        },
    },
}


def pets():
    labels = np.arange(120) % 2
    images = np.random.default_rng(0).integers(90, 150, (120, 8, 8, 3), dtype=np.uint8)
    images[labels == 1, :2] += 20
    return images, labels


def test_class_folders_go_to_a_figure_and_tables_of_methods_with_few_lines_on_the_terminal(tmp_path):
    for number, (image, label) in enumerate(zip(*pets(), strict=True)):
        folder = tmp_path / "photos" / ("train" if number < 80 else "test") / ("cat", "dog")[label]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{number}.png")
    assert "class: cat | dog" in wcst(tmp_path, "init", "pets", "--images", "photos", "--paint", "tint")
    (tmp_path / "my.yaml").write_text(yaml.safe_dump(QUICK | {"sweep": {KEY: [0, 1]}}))
    said = wcst(tmp_path, "run", "pets.yaml", "my.yaml").splitlines()
    assert (
        len(said) < 15
        and said[-1] == "The report is results/pets/report.html"
        and "jobs are done" in said[-2]
    )
    assert "localrule train" in "".join(log.read_text() for log in tmp_path.glob(".snakemake/log/*"))

    results = tmp_path / "results/pets"
    runs, methods = (pd.read_csv(results / f"tables/{name}.csv") for name in ("preference", "methods"))
    assert (
        runs["epochs"].max() > 1 and set(methods["architecture"]) == {"decoupled"} and len(methods) == 2 * 3
    )
    assert r"Plain \& \$imple" in (results / "tables/methods.tex").read_text()
    assert KEY not in (results / "tables/strength_summary.md").read_text()
    assert Image.open(results / "figures/strength.png").width == 3.4 * 200
    first_layers = [
        next(iter(read_weights(path)[0].values()))
        for path in sorted(results.glob("runs/*/*/decoupled/**/seed0/weights.safetensors"))
    ]
    assert len(first_layers) == 2 and first_layers[0].equal(first_layers[1])
    page = look_at(results / "report.html")
    assert page.text.split("\n\n")[2].count("Plain & $imple ") >= 1 and "learn" in page.text

    Image.fromarray(255 - pets()[0][0]).save(folder / "new.png")
    assert "prepare_folders" in wcst(tmp_path, "run", "pets.yaml", "my.yaml", "-n")


def test_an_npz_file_is_a_study_and_a_failure_is_told_without_snakemakes_lines(tmp_path):
    images, labels = pets()
    parts = {"train": slice(80), "test": slice(80, None)}
    held = {f"{part}_images": images[rows] for part, rows in parts.items()}
    np.savez(
        tmp_path / "pets.npz",
        **held,
        **{f"{part}_labels": labels[rows, None] for part, rows in parts.items()},
    )
    wcst(tmp_path, "init", "pets", "--images", "pets.npz", "--paint", "tint")
    broken = {
        "plain": QUICK["architectures"]["plain"]
        | {"loss": {"function": "wcst.networks.recipes:mixup", "alpah": 1}}
    }
    study = QUICK | {
        "seeds": [0],
        "architectures": broken,
        "run": {"architectures": ["plain"], "experiments": ["preference"]},
    }
    (tmp_path / "my.yaml").write_text(yaml.safe_dump(study))
    said = wcst(tmp_path, "run", "pets.yaml", "my.yaml", status=1)
    assert "alpah" in said and "log: results/pets/logs/train" in said and len(said.splitlines()) < 20
    cues = pd.read_csv(tmp_path / "results/pets/data/pets/cues.csv")
    assert cues["(pool)"].value_counts().to_dict() == {"train": 80, "test": 40}
    assert "localrule train" in wcst(tmp_path, "run", "pets.yaml", "my.yaml", "--verbose", status=1)
