"""Kill the smoke study at random moments, and compare it with a calm run: python tests/soak.py [KILLS]"""

import contextlib
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from projects import Project


def count_records(project):
    return len(list(project.results.rglob("*.prov.json")))


def soak(project, kills, records_in_all, seed=0):
    """Every third time the victim is one job; otherwise it is Snakemake with all its jobs.

    The moments follow the study's progress. By the clock, on a busy machine, all would fall into its start.
    """
    chance = random.Random(seed)
    moments = sorted(chance.sample(range(1, records_in_all * 4 // 5), kills))
    for count, planned in enumerate(moments):
        moment = max(planned, count_records(project) + 1)
        process = subprocess.Popen(
            project.command(), cwd=project.folder, stderr=subprocess.DEVNULL, start_new_session=True
        )
        while process.poll() is None and count_records(project) < moment:
            time.sleep(0.05)
        time.sleep(chance.uniform(0, 0.5))
        if process.poll() is not None:
            sys.exit(f"The study ended with status {process.returncode} after {count} kills.")
        jobs = psutil.Process(process.pid).children() if count % 3 == 0 else []
        if jobs:
            with contextlib.suppress(psutil.NoSuchProcess, subprocess.TimeoutExpired):
                chance.choice(jobs).kill()
                process.wait(2)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        project.snakemake("--unlock")
        print(f"kill {count + 1}: {count_records(project)} of {records_in_all} records", flush=True)
    project.snakemake()


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        calm = Project.new(Path(folder, "calm"))
        calm.snakemake()
        killed = Project.new(Path(folder, "killed"), {"compute": {"checkpoint_seconds": 0.1}})
        soak(killed, int(sys.argv[1]) if sys.argv[1:] else 20, count_records(calm))
        print(killed.wcst("verify", "results/smoke"), end="")
        ours, theirs = (project.files("tables", "figures") for project in (killed, calm))
        different = [name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name)]
        print(
            f"{len(different)} of {len(theirs)} tables and figures differ from the undisturbed run's",
            *different,
        )
        sys.exit(bool(different))
