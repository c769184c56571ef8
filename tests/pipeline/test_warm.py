"""Jobs that are forked from a launcher."""

from wcst.pipeline import warm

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


def test_with_a_card_no_job_that_imports_torch_is_forked(card, monkeypatch):
    assert warm.serves({"pandas", "seaborn"}) and not warm.serves({"pandas", "torch"})
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert warm.serves({"pandas", "torch"})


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
