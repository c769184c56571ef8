# The study, and the words that the rules share. docs/architecture.md tells how to add a rule.
import runpy
from pathlib import Path

HOME = Path(workflow.snakefile).parents[1]
# The wcst beside these rules, even where another copy is installed.
runpy.run_path(str(HOME / "workflow/launch.py"))["load_package"]()

import itertools
import math
import re
import sys
from types import SimpleNamespace
from urllib.parse import urlsplit

from wcst.results.departures.describe import differences, scale_note
from wcst.config.schema import EXPERIMENTS, PROBES
from wcst.config.subject import Subject, slug
from wcst.config.sweep import Sweep
from wcst.results.notebook.moved import FIGURE_MODULES
from wcst.errors import suggestion
from wcst.networks.loading.names import modules_behind
from wcst.engine.pipeline.internals import fixed_outputs, open_study
from wcst.results.report.captions import ORDER, caption as known_caption, family
from wcst.results.report.varied import SWEPT, UNEQUAL
from wcst.engine.staleness.params import Handling, Setting, Source

study = open_study(workflow, config)
sweep = Sweep(study)
for warning in study.warnings:
    print(f"warning: {warning}", file=sys.stderr)

ENVIRONMENT = str(HOME / "envs/wcst.yaml")
RESULTS = study.folder
LOGS, MEASURED, TABLES, FIGURES = (RESULTS / name for name in ("logs", "measurements", "tables", "figures"))
SUBJECT = Path("{dataset}/{cue_set}/{architecture}")
ARCHITECTURES = {slug(name): name for name in study.architectures}
CUES = {slug(cue): cue for dataset in study.datasets.values() for cue in dataset.cue_names}
PAPERS_DATA = [name for name in study.run.datasets if study.datasets[name].kind != "table"]
CAPTIONS = {}


def one_of(names):
    """A wildcard's constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"


def datasets_with(test):
    return one_of(name for name, dataset in study.datasets.items() if test(dataset))


# Settings


def at(wildcards):
    """The study as it is at the sweep's point at hand, if there is one."""
    return sweep.named[wildcards.get("point", "")].study


def section(name, *keys):
    """A section of the config, or just the keys that a rule reads, so that no other makes it stale."""
    return study.section(name, *keys)


def of_dataset(key, value=None):
    """A key of the data set at hand, or what a function makes of that data set in that key's name."""

    def param(wildcards):
        dataset = at(wildcards).datasets[wildcards.dataset]
        found = value(dataset) if value else getattr(dataset, key)
        return Setting(found, ".".join(filter(None, ["datasets", wildcards.dataset, key])))

    return param


def subject(wildcards):
    return Subject(at(wildcards), wildcards.dataset, wildcards.cue_set, ARCHITECTURES[wildcards.architecture])


def architecture(wildcards):
    chosen, key = subject(wildcards).architecture, f"architectures.{subject(wildcards).name}"
    code = modules_behind(chosen.model)
    files = tuple(Source(f"{key}.files.{place}", path) for place, path in enumerate(chosen.files))
    return Setting(
        {"model": chosen.module, "options": chosen.build_options()}, key, code=tuple(code), files=files
    )


def given_weights(wildcards):
    chosen = subject(wildcards)
    return chosen.architecture.weights and Source(
        f"architectures.{chosen.name}.weights", chosen.architecture.weights
    )


def optimizer(scheduled):
    """Only a run as long as the preference test's follows the architecture's schedule and warm-up."""

    def param(wildcards):
        chosen = subject(wildcards).architecture
        value = chosen.optimizing | (chosen.scheduling if scheduled else {})
        return Setting(value, f"architectures.{subject(wildcards).name}")

    return param


def preference(*keys):
    """The `preference` section as it holds for the architecture at hand."""

    def param(wildcards):
        chosen = subject(wildcards)
        own = {"epochs": f"architectures.{chosen.name}.preference_epochs"}
        value = chosen.study.section("preference", *keys) | {"epochs": chosen.epochs}
        return Setting(value, inner_keys=own if chosen.architecture.preference_epochs else {})

    return param


def shard(count, key):
    return lambda wildcards: Setting([int(wildcards.shard), count], key)


def source(wildcards):
    dataset, key = study.datasets[wildcards.dataset], f"datasets.{wildcards.dataset}.source"
    if dataset.source == "download":
        return Source(key, str(download_path(dataset)), dataset.download.sha256, dataset.download.url)
    return Source(key, dataset.source, dataset.sha256)


def download_path(dataset):
    """Named by its checksum, so that studies which share a source share its file."""
    suffix = "".join(Path(urlsplit(dataset.download.url).path).suffixes[-2:])
    return Path(study.compute.downloads, f"{dataset.kind}-{dataset.download.sha256[:16]}{suffix}")


def downloaded(wildcards):
    """`ancient`, since the source counts by its checksum, wherever it comes from."""
    return [ancient(found.path) for found in [source(wildcards)] if found.url]


def way_out_of_download(name):
    if study.datasets[name].kind == "dsprites":
        return f"Set datasets.{name}.source to `rendered`, or to the path of a local copy."
    demo = "With no data at all, `wcst run demo` uses `rendered` dSprites."
    return f"Set datasets.{name}.source to the path of a local copy. {demo}"


def listed_pictures(wildcards):
    dataset = study.datasets[wildcards.dataset]
    table = (source(wildcards).path, dataset.layout)
    return Source(f"datasets.{wildcards.dataset}.images", dataset.images, listed_in=table)


def sampled(dataset):
    """The two cues of Figure 2."""
    return dataset.samples or next(iter(dataset.sets.values())).cues[:2]


def outside_cues(wildcards):
    """Only whether a cue outside the set is ordered matters, for its residue."""
    dataset = at(wildcards).datasets[wildcards.dataset]
    others = dataset.rules([cue for cue in dataset.cue_names if cue not in cue_set(wildcards).cues])
    ordered = {cue: {"ordered": bool(rule["edges"]) or rule["ordered"]} for cue, rule in others.items()}
    return Setting(ordered, f"datasets.{wildcards.dataset}.cues")


def cue_set(wildcards):
    return at(wildcards).datasets[wildcards.dataset].sets[wildcards.cue_set]


SPLITTING = {
    "split": section("split", "seed", "train_share", "diagonal_size", "full_size"),
    "cue_set": lambda w: Setting(cue_set(w).settings, f"datasets.{w.dataset}.cue_sets.{w.cue_set}"),
    "cues": lambda w: of_dataset("cues", lambda dataset: dataset.rules(cue_set(w).cues))(w),
    "test_per_cell": of_dataset("test_per_cell"),
}
# What every rule that runs a model reads, and what one that trains it reads too.
SPLIT = {
    "images": RESULTS / "data/{dataset}/images.h5",
    "split": RESULTS / "splits/{dataset}/{cue_set}.csv",
    "classes": RESULTS / "splits/{dataset}/{cue_set}.json",
}
SPLIT_AT_POINT = {
    "split": RESULTS / "splits/{dataset}/{cue_set}/{point}.csv",
    "classes": RESULTS / "splits/{dataset}/{cue_set}/{point}.json",
}
MODEL = {
    "seed": lambda wildcards: int(wildcards.get("seed") or wildcards.get("repeat") or 0),
    "image_size": study.image_size,
    "architecture": architecture,
}
TRAINING = MODEL | {"optimizer": optimizer(scheduled=False), "precision": lambda w: at(w).precision}
PREFERENCE_TRAINING = TRAINING | {"optimizer": optimizer(scheduled=True)}


# The jobs that a table gathers, each as a row of its wildcards


def each_split():
    """For each split of the preference test, its labels and the table of its facts."""
    found = {}
    for dataset, name in dict.fromkeys(model[:2] for model in sweep.models):
        for point in sweep.points:
            row = {"dataset": dataset, "cue_set": name} | {key: point.values[key] for key in sweep.split_keys}
            place = Path(MEASURED, "split", dataset, name, sweep.name(point, dataset, name))
            found[tuple(row.values())] = SimpleNamespace(labels=row, table=f"{place}.csv")
    return list(found.values())


def each_run():
    """For each run of the preference test, its labels, its folder, and whether it is only `scored`."""
    found = []
    for model, point in itertools.product(sweep.models, sweep.points):
        chosen = Subject(point.study, *model)
        folder = Path(*paths(RESULTS / "runs" / SUBJECT, [chosen.labels]), sweep.name(point, *model))
        scored = chosen.architecture.trained
        for seed in [0] if scored else study.seeds:
            row, place = chosen.labels | {"seed": seed} | point.values, "trained" if scored else f"seed{seed}"
            found.append(SimpleNamespace(labels=row, folder=folder / place, scored=scored))
    return found


def split_of_run(role):
    """A file of the split that a point's run trains on, which the study or another point may have too."""

    def file(w):
        name = sweep.name(sweep.named[w.point], w.dataset, w.cue_set)
        pattern = (SPLIT_AT_POINT if name else SPLIT)[role]
        return str(pattern).format(dataset=w.dataset, cue_set=w.cue_set, point=name)

    return file


def subjects(name):
    """The subject that the section `probes` or `further` names, on each data set."""
    chosen = getattr(study, name)
    usable = [d for d in study.run.datasets if chosen.cue_set in study.datasets[d].sets]
    known = chosen.architecture in study.architectures
    return [Subject(study, dataset, chosen.cue_set, chosen.architecture) for dataset in usable if known]


def each_seed():
    return [found.labels | {"seed": seed} for found in subjects("further") for seed in study.further.seeds]


def each_repeat(shards=1):
    return [
        found.labels | {"repeat": repeat, "shard": shard}
        for found in subjects("probes")
        for repeat in range(study.probes.repeats)
        for shard in range(shards)
    ]


def each_solution(shards=1):
    return [
        found.labels | {"cue": cue, "repeat": repeat, "shard": shard}
        for found in subjects("probes")
        for repeat in range(study.probes.repeats)
        for cue in found.cues
        for shard in range(shards)
    ]


def paths(pattern, rows):
    slugged = ({k: slug(v) if k in ("architecture", "cue") else v for k, v in row.items()} for row in rows)
    return [str(pattern).format_map(row) for row in slugged]


def labels(rows):
    return [{name: value for name, value in row.items() if name != "shard"} for row in rows]


def runs_of(wildcards, seeds):
    """The accuracies of the preference runs of the subject at hand."""
    return paths(rules.train.output.table, (subject(wildcards).labels | {"seed": seed} for seed in seeds))


# The ends of a path


def ends(wildcards):
    """Unless the data set names the two ends, the reference runs choose them from all its cues."""
    return of_dataset("path", lambda dataset: dataset.path or subject(wildcards).cues)(wildcards)


def references(wildcards):
    return [] if study.datasets[wildcards.dataset].path else runs_of(wildcards, range(study.probes.repeats))


def solutions_at_ends(wildcards):
    about = subject(wildcards).labels | {"repeat": wildcards.get("repeat", 0)}
    return paths(rules.train_solution.output.weights, (about | {"cue": cue} for cue in ends(wildcards).value))


# Tables and figures


def code_named(name):
    return Setting(name, code=(name,))


def formats(name):
    return {
        role: TABLES / f"{name}.{end}"
        for role, end in (("table", "csv"), ("markdown", "md"), ("latex", "tex"))
    }


def summary(name, **options):
    """The params that call `wcst.tables.<name>.summarize(**inputs, **options)`."""
    return {
        "module": code_named(
            "wcst.experiments."
            + {"predictivity": "sweep.summary", "parameter_space": "solutions.summary_parameter_space"}.get(
                name, f"{name}.summary"
            )
        ),
        "options": Setting(options, name),
    }


def pictures(name, shown=True):
    """A figure's files. If `shown`, Snakemake's own report has it too."""
    png, text = str(FIGURES / f"{name}.png"), str(HOME / "workflow/caption.rst")
    about = {"caption": text, "category": "Figures", "labels": {"figure": name}}
    return {"png": report(png, **about) if shown else png, "pdf": FIGURES / f"{name}.pdf"}


def figure(name, drawn_by=None, scale=None, datasets=study.run.datasets, caption=None, **options):
    """The params that call `wcst.figures.<drawn_by or name>.draw(style, **inputs, **options)`.

    `scale` names the experiments by whose sizes it may differ from the paper's. `caption` is its title and
    how to read it, unless report/captions.py has them.
    """
    own = study.figures.get(name)
    style = study.style.model_dump(exclude_none=True) | (own.model_dump(exclude_none=True) if own else {})
    context = {
        "titles": {dataset: study.datasets[dataset].title or dataset for dataset in datasets},
        "cues": {dataset: study.datasets[dataset].cue_names for dataset in datasets},
        "kinds": {dataset: study.datasets[dataset].kind for dataset in datasets},
        "note": scale_note(sweep, datasets, ([name] if scale is None else scale) * is_planned(name)),
    }
    varied = SWEPT if study.sweep else UNEQUAL if study.has_unreliable_cues else {}
    CAPTIONS[name] = caption = caption or varied.get(name) or (None if family(name) in ORDER else (name, ""))
    return {
        "module": code_named(FIGURE_MODULES[f"wcst.figures.{drawn_by or name}"]),
        "style": Setting(style, f"figures.{name}" if own else "style"),
        "context": context,
        "options": options,
        "caption": Setting(" ".join(caption or known_caption(name)), counts=False),
    }


def preference_figure(name, drawn_by=None, if_swept=None, **options):
    """The same for the preference test, whose sweep another module may draw."""
    if study.sweep:
        drawn_by, options = if_swept, options | {"bearing": sweep.bearing()}
    return figure(name, drawn_by, ["preference"], **options)


def sample_figure(key):
    """One of `figure`'s params, for the samples of the data set at hand."""
    return lambda w: figure(f"samples_{w.dataset}", "samples", (), [w.dataset], dataset=w.dataset)[key]


def is_planned(stage):
    """A file of rules is named for its experiment, or serves every study."""
    return stage not in EXPERIMENTS or study.runs(stage)


def finals():
    """The tables and figures of the study's experiments."""
    made = [path for stage, path in fixed_outputs(rules) if is_planned(stage)]
    return [path for path in made if any(Path(path).parent.match(str(place)) for place in (TABLES, FIGURES))]


def check_figure_names():
    known = [
        *CAPTIONS,
        "preference_without_dominant",
        "learning_curves",
        *(f"samples_{d}" for d in study.datasets),
    ]
    for name in study.figures.keys() - known:
        raise SystemExit(f"error: figures.{name}: there is no such figure. {suggestion(name, known)}")
