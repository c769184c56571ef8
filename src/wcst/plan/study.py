"""The whole plan."""

from collections.abc import Callable

from wcst.config.schema import EXPERIMENTS, PROBES, Config
from wcst.errors import InputError, suggestion
from wcst.home import Home
from wcst.plan import data, further, preference, probes
from wcst.plan.planner import Planner
from wcst.plan.rules import RULES
from wcst.plan.scale import differences, scale_note

_STAGES: dict[str, Callable[[Planner], None]] = {
    "data": data.plan_data,
    "preference": preference.plan_preference,
    "solutions": probes.plan_solutions,
    "surface": probes.plan_surface,
    "curvature": probes.plan_curvature,
    "basin": probes.plan_basin,
    "path": probes.plan_path,
    "complexity": probes.plan_complexity,
    "balance": data.plan_balance,
    "counterexamples": further.plan_counterexamples,
    "decodability": further.plan_decodability,
    "pairing": further.plan_pairing,
    "leak": further.plan_leak,
}
_FIGURES = ("schematic", "preference_without_dominant", "learning_curves", "balance_factors", *EXPERIMENTS)
_JUDGED = ("preference", "basin", *(f"{name}_summary" for name in PROBES))


def plan(config: Config, home: Home) -> Planner:
    """Every job of a study, each after its inputs."""
    known = [*_FIGURES, *(f"samples_{name}" for name in config.datasets)]
    for name in config.figures:
        if name not in known:
            raise InputError(f"figures.{name}: there is no such figure. {suggestion(name, known)}")
    planner = Planner(config, home)
    for name, stage in _STAGES.items():
        if name not in EXPERIMENTS or config.runs(name):
            planner.experiment = name
            stage(planner)
    planner.experiment = "report"
    papers = [name for name in config.run.datasets if config.datasets[name].kind != "table"]
    if papers:
        _plan_claims(planner, papers)
    _plan_report(planner, papers)
    return planner


def _plan_claims(planner: Planner, datasets: list[str]) -> None:
    config = planner.config
    tables = [job for job in planner.of_rule("collect", "summarize") if job.name in _JUDGED]
    scale = {job.experiment: scale_note(config, datasets, [job.experiment]) for job in tables}
    planner.add("judge", "claims", {"scale": scale}, {job.name: (job, "table") for job in tables})


def _plan_report(planner: Planner, papers: list[str]) -> None:
    config = planner.config
    finals = [job for job in planner.jobs.values() if RULES[job.rule].final]
    shown = {"title", "kind", "label"}
    settings = {
        "name": config.name,
        "report": config.section("report"),
        "datasets": [
            {"name": name, **config.datasets[name].model_dump(include=shown)} for name in config.run.datasets
        ],
        "differences": differences(config, papers, config.run.experiments) if papers else None,
    }
    inputs = {"results": [(job, role) for job in finals for role in job.outputs]}
    faces = config.report.faces and any(job.faces for job in finals)
    planner.add("write_report", "report", settings, inputs, ["report/page.html"], faces=faces)
