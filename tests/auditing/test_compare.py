"""Two audits side by side, paired by picture."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import wcst
from wcst.auditing.report.sections import FORMAT
from wcst.auditing.report.summary import summary_of
from wcst.cli.compare_audits import audit_lines
from wcst.csvfile import write_csv
from wcst.files import read_json, write_json
from wcst.results.comparison.audits import _differences, pair_audits

_FORMAT_1 = ["cue", "verdict", "pull", "low", "high", "level", "toward", "rows_wanted"]


def pictures(follows, rows=2000):
    random = np.random.default_rng(0)
    label, mark = random.integers(2, size=(2, rows))
    said = np.where(random.random(rows) < follows, mark, label ^ (random.random(rows) < 0.05))
    columns = {
        "label": label,
        "prediction": said,
        "split": "test",
        "mark": mark,
        "age": random.normal(size=rows),
    }
    return pd.DataFrame(columns).assign(source=[f"{row}.png" for row in range(rows)])


def stored(folder, rows, version=FORMAT):
    found = wcst.audit(rows, "label", "prediction", ["mark", "age"])
    summary, cues = summary_of(found) | {"format": version}, found.cues.reset_index()
    if version == 1:
        del summary["status"]
        cues = cues[_FORMAT_1]
    write_json(folder / "tables/audit.json", summary)
    for name, table in (("predictions", rows), ("cues", cues), ("groups", found.groups)):
        write_csv(folder / f"tables/{name}.csv", table)
    return folder


@pytest.mark.parametrize("version", [1, FORMAT])
def test_pictures_are_paired_by_name_whatever_their_order(tmp_path, version):
    old, new = pictures(0.5), pictures(0)
    folders = stored(tmp_path / "a", old, version), stored(tmp_path / "b", new[::-1])
    table = pair_audits(*folders)[0][0].differences
    before, after = (rows["label"] == rows["prediction"] for rows in (old, new))
    assert table.loc[0, ["A", "B", "mended", "broken"]].tolist() == [
        *(before.mean(), after.mean(), (after & ~before).sum(), (before & ~after).sum())
    ]
    interval = stats.ttest_rel(after * 1.0, before * 1.0).confidence_interval()
    assert table.loc[0, ["low", "high"]].tolist() == pytest.approx(list(interval), abs=1e-3)
    group, rows = (
        table.query("cue == 'mark' and level == '1' and `class` == '0'"),
        (old["mark"] > old["label"]),
    )
    assert group["difference"].item() == pytest.approx(after[rows].mean() - before[rows].mean())
    assert (table["cue"] == "age").sum() == 6
    assert ["mark", "shortcut"] in [line.split()[:2] for line in audit_lines(*folders)]


def test_the_edits_stand_side_by_side_though_an_older_audit_has_none(tmp_path):
    folders = [stored(tmp_path / name, pictures(0, rows=200)) for name in "ab"]
    summary = read_json(folders[1] / "tables/audit.json")
    edits = [{"edit": "window", "flips": 0.9, "counts": True}]
    write_json(folders[1] / "tables/audit.json", summary | {"edits": edits})
    assert "window not tried 0.90 (counts)" in [" ".join(line.split()) for line in audit_lines(*folders)]


def test_only_pictures_that_both_were_scored_on_with_one_label_count(tmp_path):
    other = pictures(0)[100:].copy()
    other.loc[100:149, "split"], other.loc[150:159, "label"] = "train", 1 - other.loc[150:159, "label"]
    (paired,), _ = pair_audits(stored(tmp_path / "a", pictures(0)), stored(tmp_path / "b", other))
    assert paired.differences.loc[0, "rows"] == 1840
    assert "150 images that only A" in paired.notes[0] and "trained on 50" in paired.notes[0]
    assert "10 images that have another label" in paired.notes[1]
    renamed = stored(tmp_path / "c", other.assign(source="other/" + other["source"]))
    assert any("none can be paired" in line for line in audit_lines(tmp_path / "a", renamed))


@pytest.mark.parametrize("units, per_unit", [(15, 1), (300, 1), (20, 30)])
def test_the_interval_covers_the_true_difference_when_patients_repeat(units, per_unit):
    random, runs = np.random.default_rng(0), 400
    cells, unit = (
        np.arange(runs * units * per_unit) // (units * per_unit),
        np.arange(runs * units * per_unit) // per_unit,
    )
    right = (random.random((2, runs * units)) < [[0.7], [0.9]])[:, unit]
    found = _differences(cells, right, unit, comparisons=1)
    assert ((found["low"] > 0.2) | (found["high"] < 0.2)).sum() <= stats.binom.ppf(0.995, runs, 0.05)
    assert (found["high"] - found["low"]).mean() < 1.3 * 2 * 1.96 * np.sqrt(0.3 / units)
