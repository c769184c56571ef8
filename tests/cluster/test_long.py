"""What needs more programs: a site with accounting, and the jobs' conda environment."""

import shutil
import subprocess

import pytest
import slurm_site
from projects import OWN_WEIGHTS, Project, wait_for
from slurm_site import BRISK, SITE, program

from wcst.engine.provenance.records import read_record

pytestmark = [pytest.mark.slurm, pytest.mark.long]


@pytest.mark.skipif(not (program("slurmdbd") and program("mariadbd")), reason="needs slurmdbd and MariaDB")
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
