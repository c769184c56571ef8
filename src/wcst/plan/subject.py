"""An architecture on a split: what every job that runs a model is about."""

from dataclasses import dataclass
from typing import Any

from wcst.plan.data import local_source, split_inputs
from wcst.plan.job import Job
from wcst.plan.planner import Planner, slug

_TEST_SIZE_GUESS = 8000
_OPTIMIZER = {"optimizer", "learning_rate", "momentum", "weight_decay"}


@dataclass(frozen=True)
class Subject:
    planner: Planner
    dataset: str
    cue_set: str
    architecture: str

    @property
    def cues(self) -> list[str]:
        return self.planner.config.datasets[self.dataset].sets[self.cue_set].cues

    @property
    def classes(self) -> int:
        """L as far as the config tells it, for estimates."""
        dataset = self.planner.config.datasets[self.dataset]
        rules = dataset.rules(self.cues).values()
        limits = [
            len(rule["values"] or [0, *rule["edges"]]) for rule in rules if rule["values"] or rule["edges"]
        ]
        return dataset.sets[self.cue_set].classes or min(limits, default=2)

    @property
    def sizes(self) -> tuple[int, int, int]:
        """At most this many pictures in `diagonal`, `full` and `test`."""
        config = self.planner.config
        per_cell = config.datasets[self.dataset].test_per_cell
        test = per_cell * self.classes ** len(self.cues) if per_cell else _TEST_SIZE_GUESS
        return config.split.diagonal_size, config.split.full_size, test

    def schedule(self, *keys: str) -> dict[str, Any]:
        """The `preference` section as it holds for this architecture."""
        config = self.planner.config
        epochs = config.architectures[self.architecture].preference_epochs or config.preference.epochs
        return config.section("preference", *keys) | {"epochs": epochs}

    def add(
        self,
        rule: str,
        name: str,
        seed: int,
        settings: dict[str, Any],
        inputs: dict[str, Any] | None = None,
        *,
        trained: float = 0,
        scored: float = 0,
        labels: dict[str, Any] | None = None,
        origins: dict[str, str] | None = None,
        **details: Any,
    ) -> Job:
        """A job on this subject. With `trained` images it also depends on the optimiser and precision."""
        config, key = self.planner.config, f"architectures.{self.architecture}"
        architecture = config.architectures[self.architecture]
        model = {"model": architecture.module, "options": architecture.build_options()}
        settings = {"seed": seed, "image_size": config.image_size, "architecture": model, **settings}
        if trained:
            settings |= {
                "optimizer": architecture.model_dump(include=_OPTIMIZER),
                "precision": config.precision,
            }
        modules = [f"wcst.models.{architecture.module}"]
        if architecture.module == "custom":
            modules.append(architecture.model.partition(":")[0])
        about = {"dataset": self.dataset, "cue_set": self.cue_set, "architecture": self.architecture}
        batches = [section["batch_size"] for section in settings.values() if "batch_size" in _keys(section)]
        return self.planner.add(
            rule,
            f"{self.dataset}/{self.cue_set}/{slug(self.architecture)}/{name}",
            settings,
            split_inputs(self.planner, self.dataset, self.cue_set) | (inputs or {}),
            modules,
            origins={"architecture": key, "optimizer": key, **(origins or {})},
            labels=about | (labels or {"seed": seed}),
            work={
                "trained": round(trained),
                "scored": round(scored),
                "batch": max(batches, default=0),
                "pictures": sum(self.sizes),
                "classes": self.classes,
            },
            **details,
        )

    def run(self, seed: int) -> Job:
        """The model trained on the diagonal. It is one result, whichever experiment asks for it."""
        config = self.planner.config
        architecture = config.architectures[self.architecture]
        diagonal, _, test = self.sizes
        if architecture.trained:
            given = {"weights": architecture.weights} if architecture.weights else {}
            key = f"architectures.{self.architecture}.weights"
            sources = {role: local_source(self.planner, key, path) for role, path in given.items()}
            return self.add("score", "trained", 0, {}, scored=test, sources=sources, locations=given)
        tested = config.runs("preference") and self.architecture in config.run.architectures
        rule = "train" if tested and seed in config.seeds else "train_reference"
        schedule = self.schedule()
        curve = schedule["curve_points"] * (min(test, schedule["curve_pictures"] or test) + 256)
        amounts = {"trained": schedule["epochs"] * diagonal, "scored": diagonal + test + curve}
        origins = {"preference.epochs": f"architectures.{self.architecture}.preference_epochs"}
        origins = origins if architecture.preference_epochs else {}
        return self.add(rule, f"seed{seed}", seed, {"preference": schedule}, origins=origins, **amounts)


def _keys(section: Any) -> list[str]:
    return list(section) if isinstance(section, dict) else []


def subjects(planner: Planner, section: str) -> list[Subject]:
    """The subject that `probes` or `further` names, on each data set."""
    chosen = getattr(planner.config, section)
    return [
        Subject(planner, name, chosen.cue_set, chosen.architecture) for name in planner.config.run.datasets
    ]
