"""dSprites from its npz or hdf5 file."""

from wcst.data.dsprites import prepare_dsprites
from wcst.data.dsprites_file import read_dsprites
from wcst.pipeline.task import Task


def run(task: Task) -> None:
    latents, masks = read_dsprites(task.sources["source"])
    folder = task.outputs["images"].parent
    prepare_dsprites(latents, masks, folder, task.settings["image_size"], task.settings["data"]["folding"])
