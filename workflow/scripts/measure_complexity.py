"""The narrowest model that memorises one cue."""

from wcst.pipeline.task import Task
from wcst.pipeline.workbench import Workbench
from wcst.probes.complexity import complexity


def run(task: Task) -> None:
    bench = Workbench(task)
    options = dict(zip(task.settings["complexity"]["widths"], task.settings["narrowed"], strict=True))
    data, settings = bench.split.full.labelled_by(task.settings["cue"]), bench.training("complexity")
    bench.write(
        complexity(lambda w: bench.model(options=options[w]), data, list(options), settings, **bench.job)
    )
