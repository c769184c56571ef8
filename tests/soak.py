"""Kill the smoke study at random moments, and compare it with a calm run: python tests/soak.py [KILLS]"""

import contextlib
import os
import random
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from projects import Project


def soak(project, kills, seed=0):
    """Every third time the victim is one job; otherwise it is Snakemake with all its jobs."""
    chance = random.Random(seed)
    for count in range(kills):
        process = subprocess.Popen(
            project.command(), cwd=project.folder, stderr=subprocess.DEVNULL, start_new_session=True
        )
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(seconds := chance.uniform(2, 12))
            sys.exit(f"The study ended after {count} kills. Ask for fewer.")
        jobs = psutil.Process(process.pid).children() if count % 3 == 0 else []
        if jobs:
            with contextlib.suppress(psutil.NoSuchProcess, subprocess.TimeoutExpired):
                chance.choice(jobs).kill()
                process.wait(2)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        project.snakemake("--unlock")
        records = len(list(project.results.rglob("*.prov.json")))
        print(f"kill {count + 1} after {seconds:.1f} s: {records} records", flush=True)
    project.snakemake()


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        killed = Project.new(Path(folder, "killed"), {"compute": {"checkpoint_seconds": 0.1}})
        soak(killed, int(sys.argv[1]) if sys.argv[1:] else 20)
        print(killed.wcst("verify", "results/smoke"), end="")
        calm = Project.new(Path(folder, "calm"))
        calm.snakemake()
        ours, theirs = (project.files("tables", "figures") for project in (killed, calm))
        different = [name for name in {*ours, *theirs} if ours.get(name) != theirs.get(name)]
        print(
            f"{len(different)} of {len(theirs)} tables and figures differ from the undisturbed run's",
            *different,
        )
        sys.exit(bool(different))
