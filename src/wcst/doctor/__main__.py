"""python -m wcst.doctor: try the paper's models where only torch, pandas and PyYAML are installed."""

import sys

import yaml

from wcst.doctor.finding import Finding
from wcst.doctor.trial import Plan, try_machine
from wcst.home import Home


def main() -> int:
    paper = yaml.safe_load((Home.installed().folder / "config.yaml").read_text(encoding="utf-8"))
    shared = {
        "image_size": paper["image_size"],
        "classes": 2,
        "batch": paper["preference"]["batch_size"],
        "precision": paper["precision"],
    }
    models = {
        name: shared | {"model": each["model"], "options": each["options"]}
        for name, each in paper["architectures"].items()
    }
    probes = paper["probes"]
    plan = Plan(models, [*models.values()], probes["architecture"], paper["run"]["experiments"])
    trial = try_machine(plan, paper["compute"]["device"])
    for name, speed in zip(models, trial.machine.speeds if trial.machine else [], strict=False):
        rates = f"{1 / speed.trained:,.0f} images a second, and scores {1 / speed.scored:,.0f}"
        trial.findings.append(Finding("ok", "time", f"{name} trains on {rates}."))
    print("\n".join(map(str, trial.findings)))
    return any(finding.grade == "FAILS" for finding in trial.findings)


if __name__ == "__main__":
    sys.exit(main())
