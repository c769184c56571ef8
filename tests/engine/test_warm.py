"""Jobs that are forked from a launcher."""

import subprocess
import sys
from types import SimpleNamespace

from wcst.engine.running import warm

SPY = """
import os, torch

with open("seen", "a") as file:
    print(os.getppid(), os.getpid(), hasattr(torch, "touched"), file=file)
torch.touched = True
"""


def test_jobs_share_a_parent_and_no_state_and_give_a_fresh_process_s_bytes(own):
    own.edit("nets.py", new=SPY)
    own.configure({"seeds": [0, 1]})
    own.snakemake("--cores", "1", "--until", "train")
    parents, jobs, touched = zip(*map(str.split, (own.folder / "seen").read_text().splitlines()), strict=True)
    assert (len(set(parents)), len(set(jobs)), set(touched)) == (1, 2, {"False"})
    assert own.wcst("reproduce", "results/own/runs/dots/all/net/seed1/weights.safetensors").startswith(
        "identical"
    )


def test_a_job_that_may_use_a_gpu_is_forked_only_on_request(monkeypatch):
    def forks(imports, **compute):
        return warm.may_fork(imports, SimpleNamespace(**{"device": "auto", "fork": False} | compute))

    monkeypatch.setattr(warm, "may_have_gpu", lambda: True)
    assert not forks({"torch"})
    assert forks({"pandas"}) and forks({"torch"}, device="cpu") and forks({"torch"}, fork=True)
    monkeypatch.setattr(warm, "may_have_gpu", lambda: False)
    assert forks({"torch"})


DRIVER_SPY = """
import importlib, sys, torch

def asked(*_):
    sys.exit("The driver was asked.")

torch._C._cuda_getDeviceCount = torch._C._cuda_init = asked
for name in sys.argv[1:]:
    importlib.import_module(name)
"""


def test_what_a_launcher_imports_ahead_does_not_start_cuda():
    subprocess.run([sys.executable, "-c", DRIVER_SPY, *warm.IMPORTED_AHEAD.values()], check=True)


POOLS = """
import threadpoolctl

with open("pools", "a") as file:
    print(*(pool["num_threads"] for pool in threadpoolctl.threadpool_info()), file=file)
"""


def test_a_forked_job_s_libraries_get_its_one_thread(own, monkeypatch):
    for library in ("OMP", "OPENBLAS", "MKL"):
        monkeypatch.setenv(f"{library}_NUM_THREADS", "2")
    own.edit("nets.py", new=POOLS)
    own.snakemake("--cores", "2", "--until", "train")
    assert set((own.folder / "pools").read_text().split()) == {"1"}
