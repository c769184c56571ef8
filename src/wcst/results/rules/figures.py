"""The outputs and params of a rule that inherits from `draw`."""

import ast
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from snakemake.io import report

from wcst.auditing.report.figures import FIGURES
from wcst.config.schema import Config
from wcst.config.sweep import sweep_of
from wcst.engine.rules.wildcards import Wildcards
from wcst.engine.staleness.params import Setting
from wcst.errors import InputError
from wcst.experiments.registry import EXPERIMENTS
from wcst.home import Home
from wcst.results.settings.departures import footnote

_IN_ONE_COLUMN, _COLUMN_INCHES = ("strength", "predictivity", "leak"), 3.4


def figure_files(study: Config, name: str, shown: bool = True) -> dict[str, Any]:
    """If it is `shown`, Snakemake's own report has the figure too."""
    png = str(study.folder / f"figures/{name}.png")
    if shown:
        caption = str(Home.installed().folder / "workflow/caption.rst")
        png = report(png, caption=caption, category="Figures", labels={"figure": name})
    return {"png": png, "pdf": study.folder / f"figures/{name}.pdf"}


def figure_params(
    study: Config,
    name: str,
    module: str,
    experiments: Sequence[str] | None = None,
    datasets: Sequence[str] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """The rule calls that module's `draw`, with the style, each of its inputs as a table, and these options.

    The footnote says how `experiments` and `datasets` differ from the paper's. By default those are the
    experiment that the figure is named for, and all the study's data sets.
    """
    if experiments is None:
        experiments = [name] if name in EXPERIMENTS and study.runs(name) else []
    if datasets is None:
        datasets = study.run.datasets

    style = study.style.model_dump(exclude_none=True)
    if name in _IN_ONE_COLUMN:
        style["width"] = min(style["width"], _COLUMN_INCHES)
    if name in study.figures:
        style |= study.figures[name].model_dump(exclude_none=True)
    context = {
        "titles": {dataset: study.datasets[dataset].title or dataset for dataset in datasets},
        "cues": {dataset: study.datasets[dataset].cue_names for dataset in datasets},
        "kinds": {dataset: study.datasets[dataset].kind for dataset in datasets},
        "note": footnote(sweep_of(study), datasets, experiments),
        "architectures": {} if study.audit.model else study.architecture_titles,
    }
    return {
        "module": Setting(module, code=(module,)),
        "style": Setting(style, f"figures.{name}" if name in study.figures else "style"),
        "context": context,
        "options": options,
        **_title_and_caption(module),
    }


def preference_figure_params(study: Config, name: str, module: str, **options: Any) -> dict[str, Any]:
    """For a figure of the preference test. `module` is in the folder `preference` or, in a sweep, `sweep`."""
    if study.sweep:
        options["bearing"] = sweep_of(study).bearing()
    folder = "sweep" if study.sweep else "preference"
    return figure_params(study, name, f"wcst.experiments.{folder}.{module}", ["preference"], **options)


def samples_figure_params(study: Config) -> dict[str, Any]:
    """Those of the samples depend on the job's data set."""

    def param(key: str, wildcards: Wildcards) -> Any:
        dataset, module = wildcards.dataset, "wcst.experiments.samples.figure"
        return figure_params(study, f"samples_{dataset}", module, [], [dataset], dataset=dataset)[key]

    return {key: partial(param, key) for key in ("module", "style", "context", "options", "title", "caption")}


@cache
def _title_and_caption(module: str) -> dict[str, str]:
    """Read from the module's text, since importing matplotlib would slow every call of Snakemake."""
    path = Home.installed().package.parent / f"{module.replace('.', '/')}.py"
    if not path.is_file():
        raise InputError(f"A rule draws with {module}, and there is no {path}.")
    found = {"title": "", "caption": ""}
    for statement in ast.parse(path.read_bytes(), path).body:
        match statement:
            case ast.Assign(targets=[ast.Name(id="TITLE" | "CAPTION" as name)]):
                found[name.lower()] = ast.literal_eval(statement.value)
    return found


def audit_figures(study: Config) -> Setting:
    """For each figure, what `figure_params` says, its `tables`, and whether it `shows_pictures`."""
    figures = {}
    band = [study.audit.thresholds.shortcut, study.audit.thresholds.clear]
    for name, plan in FIGURES.items():
        options = {"band": band} if name == "pulls" else plan.options or {}
        params = figure_params(study, name, f"wcst.auditing.report.figures.{plan.module}", [], [], **options)
        figures[name] = {
            key: value.value if isinstance(value, Setting) else value for key, value in params.items()
        }
        figures[name] |= {"tables": plan.tables, "shows_pictures": plan.shows_pictures}
    return Setting(figures, "figures")


def audit_figure_files(study: Config) -> dict[str, Any]:
    return {
        f"{name}_{kind}": file
        for name, plan in FIGURES.items()
        for kind, file in figure_files(
            study, name, shown=study.report.faces or not plan.shows_pictures
        ).items()
    }
