"""One call of sbatch, whose job runs at most once even if sbatch's answer is lost.

sbatch can say "Socket timed out" after the controller has accepted the job, so submitting it again could run
it twice, on the same files. Therefore each submission has a *claim*: a file that only one party can create.
The job creates it as it starts, and writes its id there. Before submitting again, we try to create it
ourselves. If we can, the first job will end at once should it ever start. If we cannot, we have its id.
"""

import re
import shlex
import subprocess
import time
import uuid
from pathlib import Path

from wcst.engine.cluster.queue import Queue

_NO_ROOM = re.compile(r"(Max|Grp)Submit|temporarily unable|temporarily unavailable")
_NO_ANSWER = re.compile(r"Socket timed out|Unable to contact|Zero Bytes were transmitted")
_JOB_ID = re.compile(r"^(?:Submitted batch job )?(\d+)(?:;.*| on cluster .*)?$", re.MULTILINE)
_WITHDRAWN = "withdrawn"
_SCRIPT = """#!/usr/bin/env bash
(set -o noclobber; echo "$SLURM_JOB_ID" > {claim}) 2>/dev/null
if [ "$(cat {claim})" != "$SLURM_JOB_ID" ]; then
    echo "This submission was withdrawn, or its claim cannot be written." >&2
    exit 1
fi
{command}
"""


class Submission:
    def __init__(self, claims: Path) -> None:
        """`claims` is a folder that the compute nodes share."""
        self.token = uuid.uuid4().hex[:12]
        """It must be in the job's comment, by which a job is found whose id is not known."""
        self.job_id: str | None = None
        self.refusal = ""
        """What sbatch said, if it gave no id."""
        self.may_be_queued = False
        """Whether the controller may have the job although sbatch gave no id."""
        self._claim = claims / f"{self.token}.claim"

    def send(self, sbatch: str, command: str) -> None:
        """`sbatch` is the shell command with all its options, and `command` is what the job runs."""
        self._claim.parent.mkdir(parents=True, exist_ok=True)
        script = _SCRIPT.format(claim=shlex.quote(str(self._claim.absolute())), command=command)
        done = subprocess.run(sbatch, shell=True, input=script, capture_output=True, text=True)
        job_ids = _JOB_ID.findall(done.stdout)  # A site's wrapper may print more.
        if done.returncode == 0 and job_ids:
            self.job_id = job_ids[-1]
        else:
            self.refusal = done.stderr.strip() or done.stdout.strip()
            self.may_be_queued = done.returncode == 0 or bool(_NO_ANSWER.search(self.refusal))

    @property
    def is_worth_another_try(self) -> bool:
        """Whether it was refused for a reason that passes, such as a limit on the jobs in the queue."""
        return self.may_be_queued or bool(_NO_ROOM.search(self.refusal))

    def settle(self, queue: Queue) -> None:
        """If the job `may_be_queued`, either find its id or make sure that it will never run."""
        if self.may_be_queued:
            self.job_id = queue.find(self.token) or self._withdraw()
            self.may_be_queued = False

    def tidy_up(self) -> None:
        """Once the job has finished."""
        self._claim.unlink(missing_ok=True)

    def _withdraw(self) -> str | None:
        """Returns the job's id if it is too late, because the job has started."""
        try:
            with self._claim.open("x") as claim:
                claim.write(_WITHDRAWN)
        except FileExistsError:
            time.sleep(1)  # The job may have created the file and not yet written to it.
            return self._claim.read_text().strip() or None
        return None
