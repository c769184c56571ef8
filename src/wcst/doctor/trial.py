"""The doctor's numeric part, which needs neither Snakemake nor pydantic. Only its children import torch."""

import sys
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from wcst.doctor import speedups
from wcst.doctor.finding import Finding
from wcst.engine.estimate.processes import fresh_processes
from wcst.engine.estimate.speed import MOST_TIMED, Machine, Speed, measure
from wcst.errors import is_gpu_full

_CONTEXT_GB = 1.0  # What CUDA itself takes in each process.
_SPARE = 1.2  # Room for a step that needs more than the measured one.


@dataclass(frozen=True)
class Plan:
    models: dict[str, dict[str, Any]]
    """By name, as `measure` takes them."""
    timed: list[dict[str, Any]]
    probed: str | None = None
    experiments: list[str] = field(default_factory=list)
    statistics: str = "batch"
    threads: int = 1
    at_once: int = 1
    graphs: bool = False
    fork: bool = False


@dataclass(frozen=True)
class Trial:
    findings: list[Finding]
    at_once: int = 1
    """As many of the plan's as fit into the GPU."""
    gpu_gb: float | None = None
    machine: Machine | None = None
    """None if the models could not be timed."""

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, found: dict[str, Any]) -> "Trial":
        machine = found["machine"]
        machine = machine and Machine(**machine | {"speeds": [Speed(**each) for each in machine["speeds"]]})
        return cls([Finding(*each) for each in found["findings"]], found["at_once"], found["gpu_gb"], machine)


def try_machine(plan: Plan, wanted_device: str) -> Trial:
    """A process that dies is a finding like any other."""
    trial = Trial([])
    try:
        with fresh_processes(1) as pool:
            trial, device = pool.submit(_examine, plan, wanted_device).result()
        if device and device != "cpu":
            trial.findings.append(speedups.forking(device, plan.fork))
        if device:
            workers = min(trial.at_once, MOST_TIMED)
            return replace(trial, machine=measure(plan.timed, device, plan.threads, workers, plan.graphs))
    except Exception as error:
        trial.findings.append(Finding("FAILS", "numbers", f"the trial stops: {' '.join(str(error).split())}"))
    return trial


def _examine(plan: Plan, wanted: str) -> tuple[Trial, str | None]:
    """Also the device on which the trial is to go on, if it is."""
    import torch

    from wcst.doctor import hardware
    from wcst.doctor.agreement import Examined

    sys.path.insert(0, str(Path.cwd()))  # The user's own model.
    torch.set_num_threads(plan.threads * plan.at_once)
    device, finding = hardware.usable_device(wanted)
    if device is None:
        return Trial([finding]), None
    findings = [finding]
    for name, model in plan.models.items():
        examined = Examined(name, model, device)
        findings += examined.training()
        if name == plan.probed and findings[-1].grade == "ok":
            findings += examined.probes(plan.experiments, plan.statistics)
    if any(finding.grade == "FAILS" for finding in findings[1:]):
        return Trial(findings), None
    if device.type == "cpu":
        return Trial(findings, plan.at_once), "cpu"

    total = hardware.gigabytes()
    try:
        step = max((hardware.gigabytes_of_a_step(**model) for model in plan.timed), default=0)
    except RuntimeError as error:
        if not is_gpu_full(error):
            raise
        text = f"a training step does not fit into the GPU's {total:.0f} GB. Lower batch_size."
        return Trial([*findings, Finding("FAILS", "memory", text)], 1, total), None
    fit = max(1, int(total / (_SPARE * step + _CONTEXT_GB)))
    findings.append(Finding("ok", "memory", f"the largest training step takes {step:.1f} GB of the GPU."))
    findings += [speedups.graphs(name, model, plan.graphs) for name, model in plan.models.items()]
    return Trial(findings, min(plan.at_once, fit), total), str(device)
