"""The probes as a study runs them."""

import pandas as pd
from safetensors.torch import load_file

from wcst.csvfile import read_csv

SUBJECT = "dsprites/all/resnet20"
SWEEPS = {"surface": ["x", "y"], "curvature": ["radius"]}


def test_a_sharded_sweep_equals_an_unsharded_one(smoke, tmp_path):
    sharded = smoke.copy(tmp_path / "sharded")
    sharded.configure({name: {"shards": 2} for name in (*SWEEPS, "path")})
    # A job takes seconds to start, so one solution's sweeps stand for all.
    compared = {
        f"measurements/measure_{name}/{SUBJECT}/shape/repeat0-*.csv": keys for name, keys in SWEEPS.items()
    } | {"tables/path_planes.csv": ["x", "y"]}
    sharded.snakemake(*{f"results/smoke/{files.replace('*', n)}" for files in compared for n in "01"})
    assert len(list(sharded.results.glob("measurements/**/repeat0-1.csv"))) == len(compared)
    for files, keys in compared.items():
        whole, joined = (
            pd.concat(map(read_csv, study.results.glob(files))).sort_values(keys, ignore_index=True)
            for study in (smoke, sharded)
        )
        pd.testing.assert_frame_equal(whole, joined, check_exact=True)


def test_the_solutions_have_a_full_of_their_own_beside_the_same_diagonal_and_test(smoke):
    usual, own = (
        dict(iter(read_csv(smoke.results / path).groupby("part")))
        for path in ("splits/dsprites/all.csv", "solutions/dsprites/all/split.csv")
    )
    assert (len(usual["full"]), len(own["full"])) == (81, 162)
    for part in ("diagonal", "test"):
        assert usual[part].to_numpy().tolist() == own[part].to_numpy().tolist()


def test_the_ends_of_a_path_and_of_its_control_began_apart(smoke):
    """Smoke's solutions take a few steps, so two that began alike would stay near each other."""
    for name in ("repeat0", "control"):
        curve = load_file(smoke.results / f"curves/{SUBJECT}/{name}.safetensors")
        assert (curve["start"] - curve["end"]).norm() > 0.3 * curve["start"].norm()
    control = read_csv(smoke.results / "tables/path_control.csv")
    assert set(control["preferred"]) == set(control["averted"]) == {"color"}


def test_the_parameter_space_has_every_measurement_of_every_solution(smoke):
    table = read_csv(smoke.results / "tables/parameter_space.csv")
    measured = ["own_accuracy", "centre_loss", "flat_radius", "curvature_peak", "peak_radius", "basin_size"]
    assert table["cue"].tolist() == ["color", "scale", "shape", "orientation"]
    assert table[["dataset", "repeat", "converged", *measured]].notna().all(axis=None)
    assert table.loc[~table["converged"], "failed_control"].str.contains("not converged").tolist()[:1] == [
        True
    ]


def test_leaving_out_the_reading_at_the_end_changes_no_reading_on_entry(smoke, tmp_path):
    short = smoke.copy(tmp_path / "short")
    short.configure({"basin": {"also_at_end": False}})
    part = f"measurements/measure_basin/{SUBJECT}/shape/repeat0.csv"
    short.snakemake(f"results/smoke/{part}")
    both = dict(iter(read_csv(smoke.results / part).groupby("reading")))
    assert set(both) == {"entry", "end"}
    pd.testing.assert_frame_equal(read_csv(short.results / part), both["entry"].reset_index(drop=True))
