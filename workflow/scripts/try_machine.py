"""The doctor's trial, on a compute node."""

from wcst.doctor.trial import Plan, try_machine
from wcst.engine.jobs.task import Task, start
from wcst.files import write_json


def run(task: Task, plan: Plan) -> None:
    write_json(task.outputs["found"], try_machine(plan, task.device).as_json())


if __name__ == "__main__":
    start(run)
