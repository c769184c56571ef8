"""A one-node SLURM cluster on loopback, with two fake GPUs, no cgroups and its state in one folder."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from projects import wait_for

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MailProg=/bin/true
MinJobAge=3600
SchedulerParameters=batch_sched_delay=0
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=3 RealMemory=64000 Gres=gpu:fake:2
PartitionName=main Nodes={host} Default=YES State=UP
PartitionName=other Nodes={host} State=UP
"""


def program(name):
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    assert found, f"{name} is missing: install Debian's slurmctld, slurmd, slurm-client and munge"
    return found


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def jobs():
    """What the controller knows of each job, by id."""
    lines = ask("scontrol", "show", "job", "--oneliner").splitlines()
    fields = [dict(word.split("=", 1) for word in line.split() if "=" in word) for line in lines]
    return {job["JobId"]: job for job in fields if "JobId" in job}


def _configure(folder):
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        ports = first.getsockname()[1], second.getsockname()[1]
    for name in ("state", "spool", "cgroup", "bin"):
        (folder / name).mkdir()
    host = socket.gethostname().partition(".")[0]
    settings = SETTINGS.format(folder=folder, host=host, user=getpass.getuser(), ports=ports)
    files = {
        "slurm.conf": settings,
        "gres.conf": "Name=gpu Type=fake File=/dev/null,/dev/zero\n",
        "cgroup.conf": f"CgroupPlugin=cgroup/v1\nCgroupAutomount=no\nCgroupMountpoint={folder}/cgroup\n",
        "munge.key": os.urandom(64).hex(),
        # Snakemake's plugin drops SLURM_CONF before it calls srun.
        "bin/srun": f'#!/bin/sh\nSLURM_CONF={folder}/slurm.conf exec {shlex.quote(program("srun"))} "$@"\n',
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    (folder / "munge.key").chmod(0o600)
    (folder / "bin/srun").chmod(0o755)


@contextmanager
def cluster(monkeypatch):
    with TemporaryDirectory() as name, ExitStack() as started:
        folder = Path(name)
        folder.chmod(0o755)
        _configure(folder)
        monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        monkeypatch.setenv("PATH", str(folder / "bin"), prepend=":")

        def start(daemon, *arguments):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = started.enter_context(subprocess.Popen([program(daemon), *arguments], **quiet))
            started.callback(process.terminate)

        paths = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "log", "seed")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *paths)
        wait_for((folder / "munge.socket").exists, 30)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: "idle" in ask("sinfo", "--noheader"), 60)
        try:
            yield
        finally:
            ask("scancel", *jobs())
            wait_for(lambda: not ask("squeue", "--noheader"), 60)
