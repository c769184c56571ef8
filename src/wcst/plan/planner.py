"""What the stages of the plan share: adding jobs, and the tables and figures that gather them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from wcst.config.schema import Config
from wcst.files import digest
from wcst.home import Home
from wcst.plan.fingerprint import SCRIPT, Fingerprints
from wcst.plan.job import Job
from wcst.plan.rules import RULES
from wcst.plan.scale import scale_note

Output = tuple[Job, str]


def slug(text: str) -> str:
    """Users' text as a piece of a path. A hash keeps apart texts that differ only in what is dropped."""
    plain = re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")[:40]
    return text if plain == text else f"{plain or 'x'}-{digest(text)[:6]}"


class Planner:
    def __init__(self, config: Config, home: Home) -> None:
        self.config = config
        self.root = Path("results", config.name)
        self.jobs: dict[str, Job] = {}
        self.experiment = "data"
        self._fingerprints = Fingerprints(home)

    def add(
        self,
        rule: str,
        name: str,
        settings: dict[str, Any],
        inputs: Mapping[str, Output | list[Output]] | None = None,
        modules: Iterable[str] = (),
        **details: Any,
    ) -> Job:
        """Add a job, unless it is there already. Each input is a job and the role of one of its outputs."""
        if f"{rule}/{name}" not in self.jobs:
            lists = {
                role: given if isinstance(given, list) else [given] for role, given in (inputs or {}).items()
            }
            roots = [SCRIPT + (RULES[rule].script or rule), *modules]
            paths = {role: [job.outputs[output] for job, output in pairs] for role, pairs in lists.items()}
            keys = {role: [job.key for job, _ in pairs] for role, pairs in lists.items()}
            code = self._fingerprints.of(roots)
            job = Job(rule, name, settings, roots, code, paths, keys, experiment=self.experiment, **details)
            self.jobs[job.id] = job
        return self.jobs[f"{rule}/{name}"]

    def of_rule(self, *rules: str) -> list[Job]:
        return [job for job in self.jobs.values() if job.rule in rules]

    def collect(self, name: str, jobs: Sequence[Job], role: str = "table") -> Job:
        labels = {"labels": [job.labels for job in jobs]}
        return self.add("collect", name, labels, {"parts": [(job, role) for job in jobs]})

    def summarize(self, name: str, tables: Mapping[str, Job], **options: Any) -> Job:
        """`tables/<name>_summary`, from `wcst.tables.<name>.summarize(**tables, **options)`."""
        settings = {"module": f"wcst.tables.{name}", "options": options}
        inputs = {role: (job, "table") for role, job in tables.items()}
        module = [f"wcst.tables.{name}"]
        return self.add("summarize", f"{name}_summary", settings, inputs, module, origins={"options": name})

    def draw(
        self,
        name: str,
        tables: Mapping[str, Job],
        module: str | None = None,
        scale: Sequence[str] | None = None,
        faces: bool = False,
        **options: Any,
    ) -> Job:
        """`figures/<name>`, from `wcst.figures.<module>.draw(style, **tables, **options)`.

        `scale` names the sections of the config by which the figure may differ from the paper's.
        """
        config, module = self.config, f"wcst.figures.{module or name}"
        style = config.style.model_dump(exclude_none=True)
        if name in config.figures:
            style |= config.figures[name].model_dump(exclude_none=True)
        datasets = [options["dataset"]] if "dataset" in options else config.run.datasets if tables else []
        context = {
            "titles": {dataset: config.datasets[dataset].title or dataset for dataset in datasets},
            "cues": {dataset: config.datasets[dataset].cue_names for dataset in datasets},
            "kinds": {dataset: config.datasets[dataset].kind for dataset in datasets},
            "note": scale_note(config, datasets, [name] if scale is None else scale),
        }
        settings = {"module": module, "style": style, "context": context, "options": options}
        inputs = {role: (job, "table") for role, job in tables.items()}
        origins = {"style": f"figures.{name}" if name in config.figures else "style"}
        rule = "draw_faces" if faces else "draw"
        return self.add(rule, name, settings, inputs, [module], origins=origins, faces=faces)

    def present(self, name: str, jobs: Sequence[Job]) -> None:
        """The usual end of an experiment: its long table, its summary and its figure."""
        tables = {"table": self.collect(name, jobs)}
        self.draw(name, {**tables, "summary": self.summarize(name, tables)})
