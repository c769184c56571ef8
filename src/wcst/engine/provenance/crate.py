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


def write_crate(
    folder: Path, name: str, records: dict[str, Record], manifest: Manifest, compact: bool
) -> None:
    """Write the metadata of the files that are already in `folder`."""
    crate = _Crate(folder)
    crate.add_file(MANIFEST, description="What this export holds, and what it leaves out")
    if compact:
        crate.add_file(GATHERED, description="The record of each result, a line each")
    for path, checksum in manifest.to_rerun.items():
        crate.add_file(path, sha256=checksum, description="To run the study again")

    records_by_job = defaultdict(list)
    for path, record in records.items():
        result = crate.add_result(path, record, manifest.left_out.get(path))
        if not compact:
            crate.add_file(path + SUFFIX, about=result)
        records_by_job[record["rule"], record["job"]].append(record)
    crate.write(name, [crate.add_job(outputs) for outputs in records_by_job.values()])


class _Crate:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._results: dict[str, Any] = {}
        self._crate = ROCrate(version="1.1")  # The version that the profile is built on.
        self._crate.metadata.extra_contexts.append("https://w3id.org/ro/terms/workflow-run/context")

    def add_file(self, path: str, **properties: Any) -> Any:
        media_type = mimetypes.guess_type(path)[0] or "text/plain"
        properties = {"name": path, "encodingFormat": media_type, **properties}
        return self._crate.add_file(self._folder / path, path, properties=properties)

    def add_result(self, path: str, record: Record, why_left_out: str | None) -> Any:
        contents = {"sha256": record["sha256"], "contentSize": str(record["bytes"])}
        if why_left_out:
            description = f"Not included: {why_left_out}"
            result = self._add(
                f"#{quote(path)}", "CreativeWork", name=path, description=description, **contents
            )
        else:
            result = self.add_file(path, **contents)
        self._results[path] = result
        return result

    def add_job(self, outputs: list[Record]) -> ContextEntity:
        """`outputs` are the records of one job, whose results and inputs have been added."""
        job = outputs[0]
        version = job["git"]["commit"] or job["packages"]["wcst"]
        sources = [self._add_source(source) for source in job["sources"].values()]
        inputs = [self._results[used["path"]] for used in job["inputs"] if used["path"] in self._results]
        ended = datetime.fromisoformat(job["started"]) + timedelta(seconds=round(job["seconds"]))
        return self._add(
            "#" + quote(f"{job['rule']}/{job['job']}"),
            "CreateAction",
            name=f"{job['rule']} {job['job']}",
            instrument=self._add(
                f"#wcst-{quote(version)}", "SoftwareApplication", name="wcst", version=version
            ),
            object=[*sources, *inputs],
            result=[self._results[output["path"]] for output in outputs],
            startTime=job["started"],
            endTime=ended.isoformat(),
        )

    def write(self, study_name: str, jobs: list[ContextEntity]) -> None:
        crate = self._crate
        crate.name = f"wcst study {study_name}"
        crate.description = "Figures, tables and report, with their records"
        crate.license = "Not stated here. The terms of the source data sets apply."
        profile = self._add(_PROFILE, "CreativeWork", name="Process Run Crate", version="0.5")
        crate.root_dataset["conformsTo"] = profile
        crate.root_dataset["mentions"] = jobs
        crate.metadata.write(self._folder)

    def _add_source(self, source: dict[str, str]) -> ContextEntity:
        checksum = source["sha256"]
        return self._add(f"#source-{checksum}", "CreativeWork", name=source["name"], sha256=checksum)

    def _add(self, identifier: str, kind: str, **properties: Any) -> ContextEntity:
        return self._crate.add(ContextEntity(self._crate, identifier, {"@type": kind, **properties}))
