"""How much work its jobs are."""

from wcst.experiments.solutions.settings import Settings
from wcst.experiments.workload import Sizes, Workload


def solution_workload(solution: Settings, sizes: Sizes) -> Workload:
    return Workload(
        trained=solution.epochs * sizes.solutions_training,
        scored=2 * sizes.solutions_training + sizes.test,
        batch_size=solution.batch_size,
        repairs="afresh",
        held=sizes.solutions_split,
    )
