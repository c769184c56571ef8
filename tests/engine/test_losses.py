"""wcst replaces and removes only what it made, and no two files that one can write to share their bytes."""

import os

import pytest
from projects import OWN_WEIGHTS

from wcst.engine.provenance import store as store_module
from wcst.engine.provenance.records import contents, read_record, record_path
from wcst.engine.provenance.store import Store
from wcst.engine.running import execute
from wcst.engine.staleness import hashes
from wcst.errors import InputError
from wcst.files import sha256, write_json


def test_a_file_of_the_users_and_an_edited_result_are_saved_before_a_job_replaces_them(own):
    (own.results / "report.html.prov.json").unlink()
    (own.results / "report.html").write_text("my own report")
    (own.results / "figures/preference.pdf").write_text("retouched")
    own.configure({"figures": {"preference": {"width": 5}}})
    said = own.snakemake()
    for path, text in (("report.html", "my own report"), ("figures/preference.pdf", "retouched")):
        assert (own.results / "displaced" / path).read_text() == text and f"displaced/{path}" in said
    assert sum(path.is_file() for path in (own.results / "displaced").rglob("*")) == 2

    (own.results / "report.html").write_text("my second report")
    own.snakemake("-R", "write_report")
    own.wcst("clean")
    own.wcst("verify", "results")
    assert {path.read_text() for path in own.results.glob("displaced/*.html")} == {
        "my own report",
        "my second report",
    }


def test_clean_removes_only_what_wcst_made(own):
    outdated = own.results / ".outdated/figures"
    outdated.mkdir(parents=True)
    for name in ("preference.png", "preference.pdf"):
        for path in (figure := own.results / "figures" / name, record_path(figure)):
            path.rename(outdated / path.name)
    theirs = ["_store/objects/01/chair.txt", "_store/jobs/monday/list.json", "_store/places/rome/map.json"]
    theirs += ["own/.outdated/notes.txt", "own/.outdated/figures/preference.pdf"]
    for path in (own.folder / "results" / name for name in theirs):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    own.wcst("clean")
    assert all((own.folder / "results" / name).read_text() == "mine" for name in theirs)
    assert not list(outdated.glob("*.png*"))


def test_no_result_shares_its_bytes_with_another_or_with_the_store(own):
    own.configure({"name": "second"})
    own.snakemake(OWN_WEIGHTS.replace("own", "second"))
    files = [path for path in (own.folder / "results").rglob("*") if path.is_file()]
    assert own.trainings == 1 and {path.stat().st_nlink for path in files} == {1}


def test_a_large_result_takes_its_space_once_and_is_never_served_after_an_edit(
    built_own, tmp_path, monkeypatch
):
    monkeypatch.setattr(store_module, "COPIED_UP_TO", 100)
    store, record = Store(tmp_path / "store"), read_record(built_own.folder / OWN_WEIGHTS)
    first, second, third = (tmp_path / name for name in ("first", "second", "third"))
    first.write_bytes(content := (built_own.folder / OWN_WEIGHTS).read_bytes())

    def objects():
        return list(store.folder.glob("objects/*/*"))

    store.put({"weights": record}, {"weights": first})
    assert not objects() and store.fetch(record, second) and not objects()
    first.write_bytes(content[::-1])
    assert second.read_bytes() == content and store.fetch(record, third) and third.read_bytes() == content

    store.put({"weights": record}, {"weights": second}, to_be_replaced=True)
    second.unlink()
    third.unlink()
    assert len(objects()) == 1 and store.fetch(record, second) and not objects()
    second.write_bytes(b"mine")
    assert not store.fetch(record, third) and not third.exists()


def test_a_result_is_copied_before_it_is_replaced_only_if_the_store_has_no_sound_copy(built_own, tmp_path):
    store, weights = Store(tmp_path), built_own.folder / OWN_WEIGHTS

    def stored_files():
        store.put({"weights": read_record(weights)}, {"weights": weights}, to_be_replaced=True)
        return {path: path.stat().st_ino for path in tmp_path.glob("*/*/*")}

    assert stored_files() == stored_files()
    (copy,) = tmp_path.glob("objects/*/*")
    copy.write_bytes(b"damaged")
    stored_files()
    assert copy.read_bytes() == weights.read_bytes()


def test_an_edit_in_place_to_a_large_input_is_noticed_and_an_untouched_one_is_hashed_once(
    built_own, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    hashed, data = [], tmp_path / "images.h5"
    monkeypatch.setattr(hashes, "sha256", lambda path: hashed.append(path) or sha256(path))
    monkeypatch.setattr(hashes, "_SETTLED_SECONDS", 0)
    data.write_bytes(bytes(70 << 20))
    write_json(record_path(data), read_record(built_own.folder / OWN_WEIGHTS) | contents(data))
    for _ in range(3):
        execute.input_record(data)
    assert len(hashed) == 1

    before = data.stat()
    with data.open("r+b") as file:
        file.seek(40 << 20)
        file.write(b"x")
    os.utime(data, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(InputError, match="was changed after it was made"):
        execute.input_record(data)


def test_an_input_that_is_edited_while_a_job_reads_it_gives_no_result(own):
    own.edit("nets.py", new="open('results/own/splits/dots/all.json', 'a').write(' ')\n")
    assert "was changed after it was made" in own.snakemake(OWN_WEIGHTS, status=1)
    assert "code changed: nets" in own.status()
