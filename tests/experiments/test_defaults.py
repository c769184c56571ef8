"""The library measures as a study does, unless it is told otherwise."""

import inspect

import pytest
import yaml

import wcst
from wcst.home import Home

STUDY = yaml.safe_load((Home.installed().folder / "config.yaml").read_text())
PROBES = ("loss_surface", "flat_radius", "mean_curvature", "hessian_trace")


def default(function, argument):
    return inspect.signature(getattr(wcst, function)).parameters[argument].default


@pytest.mark.parametrize(
    ("function", "argument", "key"),
    [
        *((function, "statistics", "probes.statistics") for function in PROBES),
        ("loss_surface", "points", "surface.points"),
        ("loss_surface", "span", "surface.span"),
        ("flat_radius", "rise", "surface.flat_within"),
        ("flat_radius", "directions", "surface.directions"),
        ("mean_curvature", "pairs", "curvature.pairs"),
        ("mean_curvature", "sample", "curvature.sample"),
        ("hessian_trace", "sample", "curvature.sample"),
        ("hessian_trace", "probes", "curvature.hessian_probes"),
        ("basin", "error", "basin.error"),
        ("basin", "check_every", "basin.check_every"),
        ("train_solution", "diagonal_error", "solution.error"),
        ("walk_curve", "points", "path.points"),
        ("loss_planes", "points", "path.plane_points"),
    ],
)
def test_an_arguments_default_is_the_configs(function, argument, key):
    section, name = key.split(".")
    assert default(function, argument) == STUDY[section][name]


def test_the_default_schedules_and_readings_are_the_configs():
    solution, complexity = STUDY["solution"], STUDY["complexity"]
    assert default("train_solution", "settings") == wcst.TrainSettings(
        solution["epochs"], solution["batch_size"], schedule="linear"
    )
    assert default("complexity", "settings") == wcst.TrainSettings(
        complexity["epochs"],
        complexity["batch_size"],
        stop_below_error=complexity["error"],
        patience=complexity["patience"],
    )
    assert ("entry" in default("basin", "readings")) == STUDY["basin"]["on_entry"]
