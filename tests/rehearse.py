"""The study `rehearsal` through the SLURM profile, on the tests' site, with each rule's memory and request.

    python tests/rehearse.py [STUDY.yaml …]

The files say where the data is. The site has two nodes of one core, and kills a job that exceeds its request.
No job gets a retry, so the exit status is 0 only if every request was enough.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
import slurm_site

from wcst.engine.provenance.records import read_record
from wcst.engine.survey import survey_by_names

ON_CPUS = "{cluster: {gpus: 0, partition: urgent}, compute: {device: cpu}}"


def memory_by_rule(studies):
    rows = []
    for job, (_, work) in survey_by_names(studies, None, []).work.items():
        record = read_record(job.first_output)
        if record and record["slurm_job_id"]:
            used, asked = record["peak_memory_mb"], work["mem_mb"]
            rows.append({"rule": job.rule, "used": used, "asked": asked, "share": used / asked})
    return pd.DataFrame(rows).sort_values("share").groupby("rule").last()


def main(files):
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        Path(folder, "site.yaml").write_text(ON_CPUS)
        studies = ["rehearsal", *files, f"{folder}/site.yaml"]
        flags = ["--profile", "slurm", "--retries", "0", *slurm_site.BRISK]
        with slurm_site.site(patch, cores=1):
            print(slurm_site.ask("sinfo", "--version"), end="", flush=True)
            status = subprocess.run([sys.executable, "-m", "wcst", "run", *studies, *flags]).returncode
        print("Megabytes, for the job of each rule that came nearest to its request:")
        print(memory_by_rule(studies).round(2).to_string())
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
