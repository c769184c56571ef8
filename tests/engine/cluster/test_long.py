"""What needs more programs: `slurmdbd` and `mariadb-server` for a site with accounting, and `conda`."""

import shutil
import subprocess

import pytest
import slurm_site
from projects import OWN_WEIGHTS, Project, wait_for
from slurm_site import BRISK, SITE, ask, plain_job, program, verdict_once_pending

from wcst.engine.provenance.records import read_record

pytestmark = [pytest.mark.slurm, pytest.mark.long]
with_accounting = pytest.mark.skipif(
    not (program("slurmdbd") and program("mariadbd")), reason="needs slurmdbd and MariaDB"
)


@with_accounting
def test_a_job_that_breaks_a_rule_of_its_partition_or_its_qos_is_not_waited_for(monkeypatch):
    with slurm_site.site(monkeypatch, accounting=True) as site:
        for rule, undoing in (
            ("AllowQos=few", "AllowQos=ALL"),
            ("DenyQos=normal", "DenyQos="),
            ("AllowAccounts=other", "AllowAccounts=ALL"),
            ("DenyAccounts=lab", "DenyAccounts="),
        ):
            with site.changed("PartitionName=cpu", rule, undoing):
                job = plain_job("--qos=normal", "--time=5")
                assert verdict_once_pending(job, "partition|PartitionConfig") == "FAILED", rule
                ask("scancel", job)
        ask(
            "sacctmgr",
            "--immediate",
            "modify",
            "qos",
            "few",
            "set",
            "MaxWall=10",
            "MaxTRESPerNode=cpu=2,mem=1000",
        )
        wait_for(lambda: "MaxWallPJ=10" in ask("scontrol", "show", "assoc_mgr", "flags=qos", "qos=few"), 30)
        for asked, reason in (
            ("--time=20 --mem=10", "QOSMaxWallDurationPerJobLimit"),
            ("--time=5 --mem=10 --cpus-per-task=3", "QOSMaxCpuPerNode"),
            ("--time=5 --mem=2000", "QOSMaxMemoryPerNode"),
        ):
            assert verdict_once_pending(plain_job("--qos=few", *asked.split()), reason) == "FAILED"


@with_accounting
def test_through_a_preemption_a_lost_node_and_a_submit_limit_the_tables_are_a_calm_runs(
    tmp_path, monkeypatch
):
    study = {"cluster": SITE | {"account": "lab", "qos": "few", "max_minutes": 25}}
    project, calm = Project.new(tmp_path / "cluster", study), Project.new(tmp_path / "calm")
    command = project.command(*BRISK, "--retries", "0", profile="slurm")
    with slurm_site.site(monkeypatch, accounting=True) as site, (tmp_path / "said").open("w") as said:
        snakemake = subprocess.Popen(command, cwd=project.folder, stderr=said)
        try:
            wait_for(lambda: list(project.results.glob("runs/*/*/*/*/weights.safetensors")), 900)
            job, node = wait_for(site.running)[0]
            site.preempt(node)
            wait_for(lambda: job in site.ended())
            site.lose(wait_for(site.running)[0][1])
            assert snakemake.wait(3000) == 0, (tmp_path / "said").read_text()[-3000:]
        finally:
            snakemake.kill()
        assert {"PREEMPTED", "NODE_FAIL"} <= {job["JobState"] for job in site.ended().values()}
        assert "max submit job" in (site.folder / "slurmctld.log").read_text().lower()
        ours = [job for job in site.submitted() if job["partition"] != "urgent"]
        assert {job["qos"] for job in ours} == {"few"} and max(int(job["minutes"]) for job in ours) <= 25
    calm.snakemake()
    assert project.files("tables") == calm.files("tables")


@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_jobs_run_in_the_conda_environment(tmp_path):
    project = Project.of_own_model(tmp_path / "project")
    project.snakemake("--sdm", "conda", "--conda-prefix", tmp_path / "envs")
    assert read_record(project.folder / OWN_WEIGHTS)["packages"]["python"].startswith("3.12")
    project.wcst("verify", "results/own")
    assert project.planned() == set()
