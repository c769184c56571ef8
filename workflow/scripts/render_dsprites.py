"""dSprites from the renderer."""

from dataclasses import dataclass, field

from wcst.data.dsprites import prepare_dsprites
from wcst.data.renderer import render_dsprites
from wcst.engine.jobs.task import Task, start


@dataclass(frozen=True)
class Sprites:
    folding: str
    positions: int
    axes: list[str] = field(default_factory=list)


def run(task: Task, image_size: int, data: Sprites) -> None:
    folder = task.outputs["images"].parent
    prepare_dsprites(*render_dsprites(data.positions), folder, image_size, data.folding, data.axes)


if __name__ == "__main__":
    start(run)
