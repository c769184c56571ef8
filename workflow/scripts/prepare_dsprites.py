"""dSprites from its npz or hdf5 file."""

from dataclasses import dataclass, field

from wcst.data.dsprites import prepare_dsprites
from wcst.data.dsprites_file import read_dsprites
from wcst.engine.jobs.task import Task, start


@dataclass(frozen=True)
class Sprites:
    folding: str
    axes: list[str] = field(default_factory=list)


def run(task: Task, image_size: int, data: Sprites) -> None:
    latents, masks = read_dsprites(task.sources["source"])
    folder = task.outputs["images"].parent
    prepare_dsprites(latents, masks, folder, image_size, data.folding, data.axes)


if __name__ == "__main__":
    start(run)
