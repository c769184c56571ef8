import re
from types import SimpleNamespace

from loopback import serving
from projects import wcst

from wcst.config.load import load_config, study_files
from wcst.doctor import checkup
from wcst.doctor.trial import Plan, Trial
from wcst.engine.estimate.speed import Machine, Speed
from wcst.home import Home

STUDY = """
precision: float32
run: {{architectures: [ffnet], experiments: [preference]}}
compute: {{device: cpu, threads: 2}}
datasets: {{dsprites: {{source: download, download: {{url: "{url}"}}}}}}
"""


def test_the_doctor_names_a_source_that_does_not_answer_and_goes_on(tmp_path):
    with serving(b"", ["busy"]) as (url, requests):
        (tmp_path / "my.yaml").write_text(STUDY.format(url=url))
        said = " ".join(wcst(tmp_path, "doctor", "smoke", "my.yaml", status=1).split())
    assert len(requests) == 1 and said.count("FAILS") == 1
    assert f"FAILS sources datasets.dsprites.source: {url}: the server answered 503" in said
    assert "training ffnet runs" in said and re.search(r"the \d+ jobs left take about \d+ minutes", said)


def test_a_disk_that_is_too_small_fails(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checkup.shutil, "disk_usage", lambda _: SimpleNamespace(free=5e9))
    study = load_config(study_files(["smoke"], Home.installed()))
    assert [checkup._disk(study, needed).grade for needed in (4e9, 6e9)] == ["ok", "FAILS"]


def test_the_advice_follows_the_slowest_model_and_what_fits_the_card():
    machine = Machine("a card", 5, [Speed(1 / 900, 0, 0), Speed(1 / 250, 0, 0)])
    plan, trial = Plan({}, [], at_once=4), Trial.from_json(Trial([], 3, 23.6, machine).as_json())
    (cluster,), (local,) = (checkup._advice(plan, trial, on_cluster) for on_cluster in (True, False))
    assert cluster.text == "cluster: {images_per_second: 250, gpu_memory_gb: 23, jobs_per_gpu: 3}"
    assert local.text.startswith("--resources gpu_processes=3")
