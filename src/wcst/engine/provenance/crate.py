"""An export's description as an RO-Crate, in the Process Run Crate profile."""

import mimetypes
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rocrate.model import ContextEntity
from rocrate.rocrate import ROCrate

from wcst.engine.provenance.gathered import GATHERED
from wcst.engine.provenance.manifest import MANIFEST, Manifest
from wcst.engine.provenance.records import SUFFIX, Record

_PROFILE = "https://w3id.org/ro/wfrun/process/0.5"


def describe(folder: Path, name: str, records: dict[str, Record], manifest: Manifest, compact: bool) -> None:
    """Write the metadata of the files that are already in `folder`."""
    crate = ROCrate(version="1.1")  # The one that the profile is built on.
    crate.metadata.extra_contexts.append("https://w3id.org/ro/terms/workflow-run/context")

    def entity(identifier: str, kind: str, **properties: Any) -> ContextEntity:
        return crate.add(ContextEntity(crate, identifier, {"@type": kind, **properties}))

    def file(path: str, **properties: Any) -> Any:
        kind = mimetypes.guess_type(path)[0] or "text/plain"
        return crate.add_file(
            folder / path, path, properties={"name": path, "encodingFormat": kind, **properties}
        )

    file(MANIFEST, description="What this export holds, and what it leaves out")
    if compact:
        file(GATHERED, description="The record of each result, a line each")
    for path, checksum in manifest.to_rerun.items():
        file(path, sha256=checksum, description="To run the study again")
    things, jobs, left_out = {}, defaultdict(list), manifest.left_out
    for path, record in records.items():
        about = {"sha256": record["sha256"], "contentSize": str(record["bytes"])}
        if path in left_out:
            reason = f"Not included: {left_out[path]}"
            things[path] = entity(f"#{quote(path)}", "CreativeWork", name=path, description=reason, **about)
        else:
            things[path] = file(path, **about)
        if not compact:
            file(path + SUFFIX, about=things[path])
        jobs[record["rule"], record["job"]].append(record)

    actions = []
    for (rule, job), outputs in jobs.items():
        first = outputs[0]
        version = first["git"]["commit"] or first["packages"]["wcst"]
        sources = [
            entity(
                f"#source-{source['sha256']}", "CreativeWork", name=source["name"], sha256=source["sha256"]
            )
            for source in first["sources"].values()
        ]
        ended = datetime.fromisoformat(first["started"]) + timedelta(seconds=round(first["seconds"]))
        actions.append(
            entity(
                f"#{quote(f'{rule}/{job}')}",
                "CreateAction",
                name=f"{rule} {job}",
                instrument=entity(
                    f"#wcst-{quote(version)}", "SoftwareApplication", name="wcst", version=version
                ),
                object=[
                    *sources,
                    *(things[used["path"]] for used in first["inputs"] if used["path"] in things),
                ],
                result=[things[output["path"]] for output in outputs],
                startTime=first["started"],
                endTime=ended.isoformat(),
            )
        )
    crate.name, crate.description = f"wcst study {name}", "Figures, tables and report, with their records"
    crate.license = "Not stated here. The terms of the source data sets apply."
    crate.root_dataset["conformsTo"] = entity(
        _PROFILE, "CreativeWork", name="Process Run Crate", version="0.5"
    )
    crate.root_dataset["mentions"] = actions
    crate.metadata.write(folder)
