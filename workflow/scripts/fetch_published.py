"""What a study's model needs from its publisher, in one file. The record has the hash of each download."""

from dataclasses import replace
from typing import Any

from wcst.engine.jobs.task import Task, start
from wcst.networks.loading.build import fetch_design
from wcst.networks.loading.design import Design
from wcst.networks.loading.hub import pinned
from wcst.networks.loading.names import split_revision


def run(task: Task, model: dict[str, Any], hub: dict[str, str] | None = None) -> None:
    """`hub` has the `name` and `commit` that this study took last time, which it keeps."""
    design = Design.from_settings(**model)
    wanted = f"{hub['name']}@{hub['commit']}" if hub else design.name
    name = pinned(wanted, has_weights=not design.pretrained)
    plain_name, commit = split_revision(name)
    fetched = fetch_design(replace(design, name=name))
    task.used["hub"] = {"name": plain_name, "commit": commit} if commit else None
    task.used["fetched"] = fetched.hashes
    fetched.write(task.outputs["published"])


if __name__ == "__main__":
    start(run)
