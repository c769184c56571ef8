"""The jobs of the preference test."""

from wcst.plan.planner import Planner
from wcst.plan.subject import Subject


def plan_preference(planner: Planner) -> None:
    config = planner.config
    runs = [
        Subject(planner, dataset, cue_set, architecture).run(seed)
        for dataset in config.run.datasets
        for cue_set in config.datasets[dataset].sets
        for architecture in config.run.architectures
        for seed in ([0] if config.architectures[architecture].trained else config.seeds)
    ]
    table = planner.collect("preference", runs)
    planner.summarize("preference", {"table": table})
    tables = {"table": table, "splits": planner.jobs["collect/splits"]}
    for name, without in (("preference", False), ("preference_without_dominant", True)):
        if any((run.labels["cue_set"] == "without_dominant") == without for run in runs):
            planner.draw(name, tables, "preference", scale=["preference"], without_dominant=without)
    if trained := planner.of_rule("train"):
        curves = planner.collect("learning_curves", trained, "curve")
        planner.draw("learning_curves", {"table": curves}, scale=["preference"])
