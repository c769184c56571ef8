"""A small SLURM site on loopback, set up as real ones are, with its state in one folder.

Only SLURM_CONF leads to it. It has two nodes with typed fake GPUs, a time limit, a GPU partition that refuses
other jobs and can be preempted, a hidden partition, and a queue that soon forgets. It kills a job that takes
more memory than it asked for. With accounting, it also wants a QOS, which allows three jobs at a time.
"""

import getpass
import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from projects import wait_for

from wcst.engine.cluster import watch
from wcst.engine.cluster.queue import Queue

SITE = {"partition": "gpu", "cpu_partition": "cpu", "gpu_type": "a100-80gb", "constraint": "fast"}
BRISK = (
    *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
    *("--latency-wait", "5"),
)
SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser={user}
SlurmdUser={user}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=cred_expire=10,socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=2
JobAcctGatherParams=OverMemoryKill
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/ended
JobSubmitPlugins=lua
MailProg=/bin/true
MinJobAge=10
MessageTimeout=30
ReturnToService=2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
SchedulerParameters=batch_sched_delay=0,sched_interval=2
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=one NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]} {node}
NodeName=two NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} {node}
PartitionName=cpu Nodes=one,two MaxTime=30 Default=YES PriorityTier=1
PartitionName=gpu Nodes=one,two MaxTime=30 PriorityTier=1
PartitionName=hidden Nodes=one,two Hidden=YES MaxTime=45 PriorityTier=1
PartitionName=urgent Nodes=one,two PriorityTier=2 PreemptMode=OFF
"""
NODE = "CPUs={cores} RealMemory=64000 Gres=gpu:a100-80gb:1 Features=fast"
ACCOUNTING = """
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={ports[3]}
AccountingStoragePass={folder}/munge.socket
AccountingStorageEnforce=associations,limits,qos
JobRequeue=0
SlurmctldDebug=debug2
"""
DATABASE = """
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoInAddrAny
DbdHost={host}
DbdAddr=127.0.0.1
DbdPort={ports[3]}
SlurmUser={user}
PidFile={folder}/slurmdbd.pid
LogFile={folder}/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort={ports[4]}
StorageUser=root
"""
POLICY = """
function slurm_job_submit(job, partitions, user)
    local gres = job.tres_per_job or job.tres_per_node or ""
    gres = gres:gsub("^gres[:/]", "")
    if job.partition == "gpu" and not gres:find("gpu") then
        slurm.log_user("the gpu partition takes only jobs with a GPU")
        return slurm.ERROR
    end
    local log = io.open("{folder}/submitted", "a")
    local asked = {{job.comment or "", job.partition or "", gres, job.time_limit,
                   job.features or "", job.qos or "", math.floor(job.min_mem_per_node or 0)}}
    log:write(table.concat(asked, "|"), "\\n")
    log:close()
    return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
"""


def program(name):
    return shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def version():
    """As in (24, 11)."""
    return tuple(map(int, re.search(r"(\d+)\.(\d+)", ask("sinfo", "--version")).groups()))


def plain_job(*options):
    """The id of a job named `mine`, whose script never matters."""
    command = ["sbatch", "--parsable", "--job-name=mine", "--output=/dev/null", "--chdir=/", "--wrap=true"]
    return subprocess.run([*command, *options], capture_output=True, text=True, check=True).stdout.strip()


def verdict_once_pending(job, reason):
    """What wcst makes of a `plain_job` once it has shown that reason for long. It may show another first."""
    wait_for(lambda: re.search(reason, Queue("mine").states([job])[job].reason), 30)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(watch, "HOPELESS_AFTER_SECONDS", 0)
        return watch.Watch(watch.Traces, latency=0).look(job, Queue("mine").states([job])).verdict.name


class Site:
    def __init__(self, folder, started):
        self.folder, self._started, self._daemons = folder, started, {}

    def start(self, name, daemon, *arguments):
        assert program(daemon), f"{daemon} is missing: see docs/clusters.md for the Debian packages"
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = self._started.enter_context(subprocess.Popen([program(daemon), *arguments], **quiet))
        self._started.callback(process.terminate)
        self._daemons[name] = process

    def submitted(self):
        """What each job asked for, in order."""
        names = ("comment", "partition", "gres", "minutes", "constraint", "qos", "megabytes")
        lines = (self.folder / "submitted").read_text().splitlines()
        return [dict(zip(names, line.split("|"), strict=True)) for line in lines]

    def ended(self):
        """What became of each job, by id."""
        lines = (self.folder / "ended").read_text().splitlines()
        fields = (dict(word.split("=", 1) for word in line.split() if "=" in word) for line in lines)
        return {job["JobId"]: job for job in fields}

    def running(self):
        """The id and node of each job that runs in the GPU partition."""
        lines = ask(
            "squeue", "--noheader", "--partition=gpu", "--states=RUNNING", "--format=%i %N"
        ).splitlines()
        return [line.split() for line in lines]

    @contextmanager
    def changed(self, what, setting, undoing):
        """As in `changed("PartitionName=gpu", "GraceTime=60", "GraceTime=0")`."""
        subprocess.run(["scontrol", "update", what, *setting.split()], check=True)
        try:
            yield
        finally:
            subprocess.run(["scontrol", "update", what, undoing], check=True)

    def calls_for_all_jobs(self):
        """How often the controller has been asked for every user's jobs."""
        counts = re.findall(r"REQUEST_JOB_INFO .*count:(\d+)", ask("sdiag"))
        return sum(map(int, counts))

    def preempt(self, node):
        ask(
            "sbatch",
            "--partition=urgent",
            f"--nodelist={node}",
            "--exclusive",
            "--output=/dev/null",
            "--wrap=true",
        )

    def lose(self, node):
        """Its daemon and its jobs die at once. Then it comes back, empty."""
        pids = [self._daemons[node].pid]
        for job in ask("squeue", "--noheader", f"--nodelist={node}", "--format=%i").split():
            listed = subprocess.run(
                ["scontrol", "listpids", job], env=os.environ | {"SLURMD_NODENAME": node}, capture_output=True
            )
            pids += [int(line.split()[0]) for line in listed.stdout.splitlines()[1:]]
        # Frozen first, or the last one alive would report the others' deaths.
        _send(signal.SIGSTOP, pids)
        ask("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=lost")
        _send(signal.SIGKILL, pids)
        self.start(node, "slurmd", "-D", "-c", "-N", node)
        ask("scontrol", "update", f"NodeName={node}", "State=RESUME")


def _send(number, pids):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def _configure(folder, accounting, cores):
    with ExitStack() as held:
        ports = [
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(5)
        ]
    for name in ("state", "spool-one", "spool-two", "cgroup"):
        (folder / name).mkdir()
    files = {
        "site.conf": SETTINGS + ACCOUNTING if accounting else SETTINGS,
        "slurmdbd.conf": DATABASE,
        "job_submit.lua": POLICY,
        "gres.conf": "Name=gpu Type=a100-80gb File=/dev/null\n",
        "cgroup.conf": "CgroupPlugin=cgroup/v1\nCgroupMountpoint={folder}/cgroup\n",
        "munge.key": os.urandom(64).hex(),
    }
    names = {
        "host": socket.gethostname().partition(".")[0],
        "user": getpass.getuser(),
        "node": NODE.format(cores=cores),
    }
    for name, text in files.items():
        (folder / name).write_text(text.format(folder=folder, ports=ports, **names))
        (folder / name).chmod(0o644 if name == "site.conf" else 0o600)
    return ports


def _start_accounting(site, port):
    place = ["--no-defaults", f"--datadir={site.folder}/database", f"--user={getpass.getuser()}"]
    subprocess.run(["mariadb-install-db", *place], capture_output=True, check=True)
    listening = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={site.folder}/database.socket"]
    site.start("database", "mariadbd", *place, *listening, "--skip-grant-tables")
    # With MariaDB 11.8, slurmdbd dies if it has to create this itself.
    create = ["mariadb", "--no-defaults", listening[-1], "--execute=create database slurm_acct_db"]
    wait_for(lambda: subprocess.run(create, capture_output=True).returncode == 0, 60)
    site.start("accounting", "slurmdbd", "-D")
    wait_for(lambda: "normal" in ask("sacctmgr", "--noheader", "list", "qos"), 120)
    for change in (
        "add cluster test",
        "add qos few MaxSubmitJobsPerUser=3",
        "add account lab,other",
        f"add user {getpass.getuser()} Account=lab DefaultAccount=lab QOS=few,normal",
    ):
        subprocess.run(["sacctmgr", "--immediate", *change.split()], capture_output=True, check=True)


@contextmanager
def site(monkeypatch, accounting=False, cores=4):
    """`cores` are those of each node."""
    with TemporaryDirectory() as name, ExitStack() as started:
        folder = Path(name)
        folder.chmod(0o755)
        ports, found = _configure(folder, accounting, cores), Site(folder, started)
        monkeypatch.setenv("SLURM_CONF", str(folder / "site.conf"))
        paths = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "log", "seed")]
        found.start("munge", "munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *paths)
        wait_for((folder / "munge.socket").exists, 30)
        if accounting:
            _start_accounting(found, ports[4])
        found.start("controller", "slurmctld", "-D")
        for node in ("one", "two"):
            found.start(node, "slurmd", "-D", "-N", node)
        wait_for(lambda: set(ask("sinfo", "--noheader", "--Node", "--format=%t").split()) == {"idle"}, 90)
        try:
            yield found
        finally:
            ask("scancel", "--me")
            wait_for(lambda: not ask("squeue", "--noheader"), 90)
