"""The jobs of the experiments beyond the paper."""

import math
from collections.abc import Iterator
from typing import Any

from wcst.plan.data import dataset_inputs, splitting
from wcst.plan.job import Job
from wcst.plan.planner import Planner
from wcst.plan.subject import Subject, subjects


def _seeds(planner: Planner) -> Iterator[tuple[Subject, int]]:
    for subject in subjects(planner, "further"):
        for seed in planner.config.further.seeds:
            yield subject, seed


def _retraining(
    subject: Subject, seed: int, rule: str, times: int, settings: dict[str, Any], **details: Any
) -> Job:
    (diagonal, _, test), schedule = subject.sizes, subject.schedule("batch_size")
    amounts = {"trained": times * schedule["epochs"] * diagonal, "scored": times * (diagonal + test)}
    return subject.add(rule, f"seed{seed}", seed, {"preference": schedule, **settings}, **amounts, **details)


def _rescoring(subject: Subject, seed: int, rule: str, settings: dict[str, Any], scored: int) -> Job:
    weights = {"weights": (subject.run(seed), "weights")}
    return subject.add(rule, f"seed{seed}", seed, settings, weights, scored=scored)


def plan_counterexamples(planner: Planner) -> None:
    config, jobs = planner.config, []
    for subject, seed in _seeds(planner):
        target = config.datasets[subject.dataset].aim
        inputs = (
            {} if target else {"reference": [(subject.run(each), "table") for each in config.further.seeds]}
        )
        settings = {"counterexamples": config.section("counterexamples"), "target": target}
        times, origins = len(config.counterexamples.shares), {"target": f"datasets.{subject.dataset}.target"}
        jobs.append(
            _retraining(subject, seed, "add_counterexamples", times, settings, inputs=inputs, origins=origins)
        )
    planner.present("counterexamples", jobs)


def plan_decodability(planner: Planner) -> None:
    jobs = [
        _rescoring(subject, seed, "decode_cues", {}, 3 * sum(subject.sizes))
        for subject, seed in _seeds(planner)
    ]
    planner.present("decodability", jobs)


def plan_pairing(planner: Planner) -> None:
    jobs = []
    for subject, seed in _seeds(planner):
        settings, origins = splitting(planner, subject.dataset, subject.cue_set)
        settings["pairing"] = planner.config.section("pairing")
        times = min(planner.config.pairing.most, math.factorial(subject.classes) ** (len(subject.cues) - 1))
        inputs = dataset_inputs(planner, subject.dataset)
        jobs.append(
            _retraining(subject, seed, "vary_pairing", times, settings, inputs=inputs, origins=origins)
        )
    planner.present("pairing", jobs)


def plan_leak(planner: Planner) -> None:
    settings = {"leak": planner.config.section("leak")}
    jobs = [
        _rescoring(subject, seed, "plant_leak", settings, subject.sizes[2])
        for subject, seed in _seeds(planner)
    ]
    planner.present("leak", jobs)
