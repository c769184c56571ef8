"""The inputs and params of the rules that judge the paper's claims and write the report."""

from pathlib import Path
from typing import Any

from wcst.config.schema import Config
from wcst.config.sweep import sweep_of
from wcst.engine.hooks.study import fixed_outputs
from wcst.engine.rules.job_lists import each_run
from wcst.engine.staleness.params import Setting
from wcst.errors import suggestion
from wcst.experiments.registry import EXPERIMENTS, PROBES
from wcst.results.settings.departures import departure_table, footnote

_NOT_IN_EVERY_STUDY = ("preference", "preference_without_dominant", "learning_curves")


def tables_and_figures(study: Config, rules: Any) -> list[Any]:
    """All that the rules so far make without wildcards, but for the experiments that the study leaves out.

    A file of rules is named for its experiment, or else serves every study. The report keeps this order:
    a sweep's crossings, the preference test, the other experiments as the study lists them, and the rest.
    """
    order = ["sweep", "preference", *study.run.experiments]
    folders = [str(study.folder / name) for name in ("tables", "figures")]
    found = []
    for stage, path in fixed_outputs(rules):
        is_planned = stage not in EXPERIMENTS or study.runs(stage)
        if is_planned and any(Path(path).parent.match(folder) for folder in folders):
            found.append((order.index(stage) if stage in order else len(order), path))
    return [path for _, path in sorted(found, key=lambda pair: pair[0])]


def check_figure_names(study: Config, rules: Any) -> None:
    """Only the rules know which figures the config's `figures` may name."""
    drawn = [Path(path).stem for _, path in fixed_outputs(rules) if path.endswith(".png")]
    known = dict.fromkeys([*drawn, *_NOT_IN_EVERY_STUDY, *(f"samples_{name}" for name in study.datasets)])
    for name in study.figures:
        if name not in known:
            raise SystemExit(f"error: figures.{name}: there is no such figure. {suggestion(name, known)}")


def papers_datasets(study: Config) -> list[str]:
    return [name for name in study.run.datasets if study.datasets[name].kind != "table"]


def judged_tables(study: Config) -> dict[str, Path]:
    """Those that the paper's claims are about."""
    names = [name for name in ("preference", "basin") if study.runs(name)]
    names += [f"{name}_summary" for name in PROBES if study.runs(name)]
    return {name: study.folder / f"tables/{name}.csv" for name in names}


def scale_notes(study: Config) -> dict[str, str]:
    """How each judged experiment differs from the paper's."""
    experiments = [name for name in ("preference", *PROBES) if study.runs(name)]
    return {name: footnote(sweep_of(study), papers_datasets(study), [name]) for name in experiments}


def differences_from_the_paper(study: Config) -> Setting:
    """None where all the data is the user's own."""
    datasets = papers_datasets(study)
    return Setting(departure_table(sweep_of(study), datasets, study.run.experiments) if datasets else None)


def described_datasets(study: Config) -> list[dict[str, Any]]:
    shared = {"varies_pairing": "pairing" in study.split.vary}
    return [
        {"name": name} | study.datasets[name].model_dump(include={"title", "kind", "label"}) | shared
        for name in study.run.datasets
    ]


def described_runs(study: Config) -> list[dict[str, Any]]:
    """In the order of tables/counts.csv."""
    described = []
    for run in each_run(study) if study.runs("preference") else []:
        about = {name: run.labels[name] for name in ("dataset", "cue_set", "architecture", "seed")}
        point = {key: run.labels[key] for key in study.sweep}
        described.append(about | {"scored": run.came_trained, "point": point})
    return described
