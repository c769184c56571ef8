"""Training one solution again, from ever further off."""

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.basin.measure import basin as retrain_around
from wcst.experiments.basin.settings import Settings


def run(task: Task, basin: Settings) -> None:
    bench = Workbench(task)
    model, cue, about_solution = bench.solution()
    found = retrain_around(
        model,
        bench.split.diagonal,
        bench.split.test,
        basin.grid(repeat=bench.seed),
        bench.training(basin.epochs, basin.batch_size),
        readings=basin.readings(repeat=bench.seed),
        error=basin.error,
        check_every=basin.check_every,
        cue=cue,
        bisections=basin.bisections,
        statistics_from=(bench.split.diagonal + bench.split.full).thinned(basin.statistics_pictures),
        **bench.job,
    )
    bench.write(found.assign(**about_solution))


if __name__ == "__main__":
    start(run)
