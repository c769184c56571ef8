"""An export holds no picture and no path of this machine, and it holds the user's code."""

import os
import shutil

import pytest
from projects import OWN_WEIGHTS, run, wcst

from wcst.engine.provenance.manifest import read_manifest
from wcst.engine.provenance.paths import without_paths
from wcst.engine.provenance.pictures import free_of_pictures
from wcst.engine.provenance.records import read_record
from wcst.engine.staleness.unlisted import fingerprint_of_variable


def made_by(script, *inputs, **settings):
    return {
        "modules": [script],
        "inputs": [{"path": path} for path in inputs],
        "settings": settings,
        "faces": settings.get("faces") is True,
        "sources": {},
        "outside": [],
    }


RECORDS = {
    "images.h5": made_by("scripts.prepare_table"),
    "accuracy.csv": made_by("scripts.train", "images.h5"),
    "preference.png": made_by("scripts.draw", "accuracy.csv"),
    "thumbnails.csv": made_by("scripts.examine_model", "images.h5"),
    "slices.png": made_by("scripts.draw", "thumbnails.csv", faces=True),
    "forgetful.csv": made_by("scripts.crop_mistakes", "images.h5"),
    "forgetful.png": made_by("scripts.draw", "forgetful.csv", "accuracy.csv"),
    "of_pixels.png": made_by("scripts.draw", "images.h5"),
    "users.csv": made_by("./analysis.py", "accuracy.csv"),
    "vouched.csv": made_by("./analysis.py", "images.h5", faces=False),
    "plain.html": made_by("scripts.write_report", "preference.png", "slices.png", report={"faces": False}),
    "showing.html": made_by("scripts.write_report", "preference.png", "slices.png", report={"faces": True}),
    "embedding.html": made_by("scripts.write_report", "forgetful.png", report={"faces": False}),
}


def test_only_what_is_known_to_hold_no_picture_is_free_of_them():
    free = set(filter(free_of_pictures(RECORDS), RECORDS))
    assert free == {"accuracy.csv", "preference.png", "vouched.csv", "plain.html"}


def test_every_table_and_figure_of_the_papers_experiments_is_known_to_be_free(smoke, tmp_path):
    smoke.wcst("export", "smoke", tmp_path / "export")
    reasons = set(read_manifest(tmp_path / "export").left_out.values())
    assert reasons <= {"weights", "data", "large intermediate results"}


def test_a_study_file_keeps_only_the_names_of_its_files():
    model = {"name": "/srv/models/vit", "weights": "/srv/w.pt", "files": ["/srv/a.npy"]}
    audit = {"model": model, "embedding": {"name": "facebook/dinov2-small"}, "images": "/srv/photos"}
    assert without_paths({"datasets": {}, "architectures": {}, "audit": audit})["audit"] == {
        "model": {"name": "vit", "weights": "w.pt", "files": ["a.npy"]},
        "embedding": {"name": "facebook/dinov2-small"},
        "images": "photos",
    }


def test_a_file_that_names_a_path_of_this_machine_is_left_out_and_named(own):
    own.edit("nets.py", new=f"DATA = {str(own.folder / 'photos')!r}\n")
    own.snakemake()
    assert "unless you give --paths: code/nets.py" in own.wcst("export", "own", "export")
    files = [path for path in (own.folder / "export").rglob("*") if path.is_file()]
    assert not any(str(own.folder).encode() in path.read_bytes() for path in files)
    own.wcst("export", "own", "whole", "--paths")
    assert (own.folder / "whole/code/nets.py").exists()


def test_an_export_has_the_code_as_it_ran_and_reproduces_a_run_from_it(own, tmp_path):
    as_it_ran = (own.folder / "nets.py").read_text()
    own.edit("nets.py", "ReLU", "Tanh")
    own.wcst("export", "own", export := tmp_path / "elsewhere/export")
    assert (export / "code/nets.py").read_text() == as_it_ran
    shutil.copy(own.folder / "table.csv", export.parent)
    shutil.copytree(own.folder / "photos", export.parent / "photos")
    assert "identical" in wcst(export.parent, "reproduce", "export/runs/dots/all/net/seed0/accuracy.csv")
    (export / "code/nets.py").write_text("print('other')")
    assert "code/nets.py" in wcst(export.parent, "verify", "export", status=1)


@pytest.mark.parametrize("tracked", [True, False])
def test_a_commit_is_clean_only_if_it_holds_the_users_model_too(own, tracked):
    (own.folder / ".gitignore").write_text("results\n.snakemake\n__pycache__\ntrainings\n")
    added = ["."] if tracked else [".", ":!nets.py"]
    for command in (["init"], ["add", *added], ["commit", "-m", "A"]):
        run(["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *command], own.folder)
    own.snakemake("--force", OWN_WEIGHTS)
    assert read_record(own.folder / OWN_WEIGHTS)["git"]["dirty"] is not tracked
    assert "with your own code: nets.py" in own.wcst("why", OWN_WEIGHTS)


SECRETIVE = """
import os
import credentials

open(os.environ["LAB_FILE"]).read(), os.getenv("DB_PASS"), credentials.TOKEN
"""


def test_an_export_holds_nothing_private_unless_asked_and_a_new_token_can_be_kept(own, tmp_path, monkeypatch):
    (lab_file := tmp_path / "account7/width.txt").parent.mkdir()
    lab_file.write_text("4")
    monkeypatch.setenv("LAB_FILE", str(lab_file))
    monkeypatch.setenv("DB_PASS", "hunter2")
    (own.folder / "credentials.py").write_text("TOKEN = 'made-up-token'")
    (own.folder / ".gitignore").write_text("credentials.py")
    run(["git", "init"], own.folder)
    own.edit("nets.py", new=SECRETIVE)
    own.edit("table.csv", new="mrs-jones.png,dim,left\n")
    own.snakemake()
    private = {"made-up-token", "account7", fingerprint_of_variable("DB_PASS", os.environ), "mrs-jones"}

    def leaked(export):
        files = [path.read_bytes() for path in (own.folder / export).rglob("*") if path.is_file()]
        return {text for text in private if any(text.encode() in content for content in files)}

    said = own.wcst("export", "own", "plain")
    assert leaked("plain") == set() and (own.folder / "plain/report.html").exists()
    assert "secrets: code/nets.py." in said and "--private: code/credentials.py" in said
    assert "tables/skipped.csv" in said
    own.wcst("verify", "plain")
    own.wcst("export", "own", "whole", "--private", "--paths")
    assert leaked("whole") == private
    scores = own.folder / "plain/runs/dots/all/net/seed0/accuracy.csv"
    assert "The export left out credentials.py" in wcst(tmp_path, "reproduce", scores, status=2)

    monkeypatch.setenv("DB_PASS", "rotated")
    assert "the variable DB_PASS" in own.status()
    assert "passed over: the variable DB_PASS" in own.wcst("keep", "smoke", "my.yaml", "--reason", "rotated")
