"""What the processes of one run tell each other, through a folder that they share.

On a cluster each allocation starts Snakemake again, which loads the rules again. It takes the studies and the
keys from here, as they were when the run began, so that no later edit mixes into the run. In return, each job
leaves word of how it ended.
"""

import contextlib
import os
import shutil
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from wcst.engine.provenance.records import WORK
from wcst.files import digest, read_json, write_json

FINISHED = "finished"
_VARIABLE = "WCST_RUN"


@dataclass(frozen=True)
class Frozen:
    """A run as it was planned. A job goes by the path of its first output."""

    studies: list[dict[str, Any]]
    key_by_output: dict[str, str]
    code_by_job: dict[str, str]
    """One hash of all of a job's code."""
    fingerprint_by_module: dict[str, str]
    forced_jobs: list[str]
    replacer_by_file: dict[str, str]
    """The job that is to replace each file, which goes by its resolved path."""
    on_cluster: bool


class Handover:
    def __init__(self, folder: Path, frozen: Frozen) -> None:
        self._folder = folder
        self.frozen = frozen
        self._outcomes: dict[Path, str] = {}

    @classmethod
    def create(cls, study_folder: Path, frozen: Frozen) -> "Handover":
        """A new folder, which every process that this one starts will inherit."""
        handover = cls(study_folder / WORK / f"run-{uuid.uuid4().hex[:8]}", frozen)
        handover.freeze(frozen)
        os.environ[_VARIABLE] = str(handover._folder)
        return handover

    @classmethod
    def inherited(cls) -> "Handover | None":
        """That of the run which started this process."""
        if _VARIABLE not in os.environ:
            return None
        folder = Path(os.environ[_VARIABLE])
        return cls(folder, Frozen(**read_json(folder / "frozen.json")))

    def freeze(self, frozen: Frozen) -> None:
        self.frozen = frozen
        write_json(self._folder / "frozen.json", asdict(frozen))

    def tell(self, first_output: Path, outcome: str) -> None:
        """Leave word of how a job ended: `FINISHED`, or why it failed."""
        self._outcomes[first_output] = outcome  # For this process at least, should the disk be full.
        with contextlib.suppress(OSError):
            write_json(self._outcome_file(first_output), outcome)

    def outcome(self, first_output: Path) -> str | None:
        """None if the job has left no word."""
        try:
            return read_json(self._outcome_file(first_output))
        except OSError:
            return self._outcomes.get(first_output)

    def forget_failure(self, first_output: Path) -> None:
        if self.outcome(first_output) != FINISHED:
            self._outcome_file(first_output).unlink(missing_ok=True)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _outcome_file(self, first_output: Path) -> Path:
        return self._folder / f"{digest(str(first_output))[:16]}.json"
