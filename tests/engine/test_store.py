"""What must cost no training. The model itself notes each time that it is trained."""

import os
import shutil
import signal
import subprocess

from projects import DOTS, OWN_WEIGHTS, wait_for

from wcst.engine.provenance.records import contents, read_record


def weights(project):
    return (project.folder / OWN_WEIGHTS).read_bytes()


def test_a_typo_that_is_undone(own):
    before = own.files("runs", "tables")
    own.edit("nets.py", "ReLU", "RelU")
    assert "RelU" in own.snakemake(status=1).splitlines()[-3]
    assert "code changed: nets" in own.status()
    own.edit("nets.py", "RelU", "ReLU")
    assert "up to date" in own.status() and own.files("runs", "tables") == before


def test_a_run_that_is_killed_and_undone(own):
    before = weights(own)
    own.edit("nets.py", new="import time; open('stuck', 'w'); time.sleep(300)")
    process = subprocess.Popen(
        own.command(), cwd=own.folder, stderr=subprocess.DEVNULL, start_new_session=True
    )
    wait_for((own.folder / "stuck").exists)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    own.edit("nets.py", "import time; open('stuck', 'w'); time.sleep(300)", "")
    assert "its last try did not finish" in own.status()
    own.wcst("clean")
    own.snakemake("--nolock", OWN_WEIGHTS)
    assert own.trainings == 1 and weights(own) == before


def test_a_killed_runs_half_written_file_is_gone_even_if_the_next_run_is_killed_too(own):
    result = own.folder / OWN_WEIGHTS
    half_written = result.with_name(f".0123456789ab.{result.name}")
    half_written.write_bytes(b"half")
    own.edit("nets.py", new="import time; open('stuck', 'w'); time.sleep(300)")
    process = subprocess.Popen(
        own.command(), cwd=own.folder, stderr=subprocess.DEVNULL, start_new_session=True
    )
    wait_for((own.folder / "stuck").exists)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    assert not half_written.exists()


def test_a_setting_changed_and_changed_back_until_the_store_is_cleaned(own):
    before, first = own.files("runs", "tables", "figures"), read_record(own.folder / OWN_WEIGHTS)
    own.configure({"preference": {"epochs": 4}})
    own.snakemake(OWN_WEIGHTS)
    own.configure({"preference": {"epochs": 3}})
    own.snakemake()
    assert own.trainings == 2 and own.files("runs", "tables", "figures") == before
    again = read_record(own.folder / OWN_WEIGHTS)
    assert again["reused"] and [again[name] for name in ("started", "seconds")] == [
        first["started"],
        first["seconds"],
    ]
    assert "reused from the store" in own.wcst("why", OWN_WEIGHTS)
    own.wcst("verify", "results")

    stored = set(own.folder.glob("results/_store/objects/*/*"))
    assert "Would free" in own.wcst("clean", "--dry-run") and all(path.exists() for path in stored)
    own.wcst("clean")
    results = (path for path in own.results.rglob("*") if path.is_file() and read_record(path))
    assert {path.name for path in stored if path.exists()} == {contents(path)["sha256"] for path in results}
    assert not all(path.exists() for path in stored)


def test_a_table_resaved_and_a_picture_that_it_does_not_list(own):
    shutil.copy(own.folder / "photos/0.png", own.folder / "photos/unlisted.png")
    assert own.planned() == set()
    table = own.folder / "table.csv"
    table.write_bytes(table.read_bytes().replace(b"\n", b"\r\n"))
    own.snakemake(OWN_WEIGHTS)
    sources = read_record(own.folder / OWN_WEIGHTS)["behind"]["sources"]
    assert own.trainings == 1 and contents(table)["sha256"] in [source["sha256"] for source in sources]


def test_a_second_study_with_the_same_runs_under_other_names(own):
    own.configure({"name": "second", "datasets": {"spots": DOTS}, "run": {"datasets": ["spots"]}})
    own.snakemake(second := "results/second/runs/spots/all/net/seed0/weights.safetensors")
    assert own.trainings == 1 and (own.folder / second).read_bytes() == weights(own)


def test_a_stored_file_that_was_edited_is_computed_again(own):
    before, name = weights(own), read_record(own.folder / OWN_WEIGHTS)["sha256"]
    next(own.folder.glob(f"results/_store/objects/*/{name}")).write_bytes(before[:-1] + b"x")
    (own.folder / OWN_WEIGHTS).unlink()
    own.snakemake(OWN_WEIGHTS)
    assert own.trainings == 2 and weights(own) == before


def test_two_runs_share_an_empty_store_at_once(own):
    own.configure({"compute": {"store": "another store"}})
    targets = {name: OWN_WEIGHTS.replace("own", name) for name in ("one", "two", "three")}
    commands = [own.command(target, "--config", f"name={name}") for name, target in targets.items()]
    processes = [
        subprocess.Popen(command, cwd=own.folder, stderr=subprocess.DEVNULL) for command in commands[:2]
    ]
    assert [process.wait() for process in processes] == [0, 0]
    trainings = own.trainings
    subprocess.run(commands[2], cwd=own.folder, stderr=subprocess.DEVNULL, check=True)
    assert own.trainings == trainings
    assert {(own.folder / target).read_bytes() for target in targets.values()} == {weights(own)}
