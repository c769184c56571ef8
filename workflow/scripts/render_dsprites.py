"""dSprites from the renderer."""

from wcst.data.dsprites import prepare_dsprites
from wcst.data.renderer import render_dsprites
from wcst.pipeline.task import Task


def run(task: Task) -> None:
    data, folder = task.settings["data"], task.outputs["images"].parent
    prepare_dsprites(
        *render_dsprites(data["positions"]), folder, task.settings["image_size"], data["folding"]
    )
