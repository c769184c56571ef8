"""why, verify, reproduce and export."""

import getpass
import hashlib
import json
import re
import shutil
from pathlib import Path

import pytest
from projects import wcst
from rocrate.rocrate import ROCrate

from wcst.engine.provenance.records import read_record
from wcst.engine.provenance.verify import verify

RUN = "results/mini/runs/utkface/all/ffnet/seed1"


def test_every_result_has_a_record_with_its_hash_and_no_path_of_this_machine(smoke):
    results = smoke.files(
        "data", "splits", "runs", "solutions", "curves", "measurements", "tables", "figures"
    )
    rules = set()
    for path, content in results.items():
        record = read_record(smoke.results / path)
        assert (record["path"], record["sha256"]) == (path, hashlib.sha256(content).hexdigest())
        assert str(smoke.folder.parent) not in json.dumps(record)
        if path.startswith("figures/"):
            assert record["key"].encode() in content and b"CreationDate" not in content
        rules.add(record["rule"])
    written = re.findall(
        r"^ *(?:rule|use rule \w+ as) (\w+)(?: with)?:",
        "".join(
            map(
                Path.read_text,
                (
                    path
                    for path in smoke.folder.glob("rules/*")
                    if not path.name.startswith(("audit", "doctor", "sweep"))
                ),
            )
        ),
        re.M,
    )
    others = {"download", "prepare_dsprites", "prepare_utkface", "prepare_table", "score", "draw_faces"}
    others |= {"fetch_published", "split_for_seed", "split_for_repeat"}  # Smoke has one seed and one repeat.
    others |= {"prepare_folders", "prepare_arrays"}
    inherited = {"collect", "summarize", "draw"}
    assert rules == set(written) - others - inherited - {"write_report"}


def test_verify_catches_one_changed_byte_in_each_kind_of_result(smoke, tmp_path):
    root = shutil.copytree(smoke.results, tmp_path / "study")
    assert not verify(root).problems
    results = (path.with_name(path.name.removesuffix(".prov.json")) for path in root.rglob("*.prov.json"))
    kinds = {(read_record(path)["rule"], path.suffix): path for path in results}
    for path in kinds.values():
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    assert dict(verify(root).problems) == dict.fromkeys(kinds.values(), "edited")


def test_verify_names_each_kind_of_mismatch(mini):
    run, tables = mini.folder / RUN, mini.results / "tables"
    (run / "weights.safetensors").write_bytes((run / "weights.safetensors").read_bytes()[:100])
    (run / "counts.csv").unlink()
    (tables / "notes.csv").write_text("x\n")
    (tables / "skipped.csv.prov.json").write_text("{")
    for name in ("schematic.pdf", "schematic.pdf.prov.json"):
        (mini.results / "figures" / name).unlink()
    mini.edit(f"{RUN}/curve.csv.prov.json", '"epochs": 3', '"epochs": 4')
    old = (run / "accuracy.csv").read_bytes()
    (run / "accuracy.csv").write_bytes(new := old[:-2] + b"x\n")
    mini.edit(
        f"{RUN}/accuracy.csv.prov.json", hashlib.sha256(old).hexdigest(), hashlib.sha256(new).hexdigest()
    )

    lines = mini.wcst("verify", "results/mini", status=1).splitlines()
    expected = [
        *("weights.safetensors: truncated", "counts.csv: missing", "notes.csv: has no record"),
        *("skipped.csv: its record is damaged", "schematic.pdf: missing", "curve.csv: its record was edited"),
        "preference.csv: made from an input that has since changed",
    ]
    assert [words for words in expected if not any(words in line for line in lines)] == []
    assert len(lines) == len(expected) + 1
    assert "since changed" in mini.wcst("verify", "results/mini/figures/preference.png", status=1)


def test_why_reaches_the_source_on_one_screen_also_for_a_figure_found_elsewhere(mini, tmp_path):
    text = mini.wcst("why", "results/mini/figures/preference.png")
    found = json.loads(mini.wcst("why", "results/mini/figures/preference.png", "--json"))
    assert "train ×4: utkface/all/{ffnet,vit}/seed{0,1}" in text and len(text.splitlines()) <= 24
    assert found["chain"]["data/utkface/images.h5"]["sources"]["source"]["sha256"] in text
    for suffix in (".png", ".pdf"):
        shutil.copy(mini.results / f"figures/preference{suffix}", tmp_path / f"slide 3{suffix}")
        assert "train ×4" in wcst(tmp_path, "why", f"slide 3{suffix}", "--in", mini.folder)
    assert found["key"] in wcst(tmp_path / "a copy/src", "why", "../../slide 3.png", status=2)


@pytest.mark.parametrize(
    "path",
    [
        "runs/utkface/all/ffnet/seed1/weights.safetensors",
        "data/utkface/images.h5",
        "figures/preference.pdf",
        "report.html",
    ],
)
def test_a_result_is_reproduced_exactly(built_mini, path):
    assert built_mini.wcst("reproduce", f"results/mini/{path}").strip() == f"identical: {path}"


def test_reproduce_measures_a_difference_and_refuses_other_code_or_inputs(mini):
    table = mini.results / "tables/datasets.csv"
    old = table.read_bytes()
    table.write_bytes(new := old.replace(b"400", b"403"))
    mini.edit(
        "results/mini/tables/datasets.csv.prov.json",
        hashlib.sha256(old).hexdigest(),
        hashlib.sha256(new).hexdigest(),
    )
    assert "largest difference is 3, in count" in mini.wcst("reproduce", table, status=1)
    mini.edit("src/wcst/networks/models/ffnet.py")
    assert "wcst.networks.models.ffnet" in mini.wcst("reproduce", f"{RUN}/accuracy.csv", status=2)
    mini.edit(f"{RUN}/accuracy.csv")
    assert "accuracy.csv differs from the record" in mini.wcst(
        "reproduce", "results/mini/tables/preference.csv", status=2
    )


def test_an_export_stands_alone_and_holds_no_face_or_path(built_mini, tmp_path):
    target = tmp_path / "an export"
    built_mini.wcst("export", "smoke", "my.yaml", target)
    checked = wcst(tmp_path, "verify", target)
    assert "not included: 4 files (weights)" in checked and "3 files (may show faces)" in checked
    assert "prepare_utkface" in wcst(tmp_path, "why", target / "figures/preference.pdf")

    thumbnail = (built_mini.results / "tables/samples_utkface.csv").read_text().split(",")[-1].strip()
    for path in (path for path in target.rglob("*") if path.is_file()):
        assert "samples_" not in path.name or path.name.endswith(".prov.json")
        for private in (str(tmp_path.parent), f"/{getpass.getuser()}/", thumbnail):
            assert private.encode() not in path.read_bytes()

    crate = ROCrate(target)
    assert crate.metadata["conformsTo"] == "https://w3id.org/ro/crate/1.1"
    assert crate.root_dataset["conformsTo"].id == "https://w3id.org/ro/wfrun/process/0.5"
    drawing = next(
        action for action in crate.root_dataset["mentions"] if action["name"] == "draw_preference preference"
    )
    read = [f"tables/{name}.csv" for name in ("preference", "splits", "datasets")]
    assert [file.id for file in drawing["object"]] == read
    assert all((target / file.id).is_file() for file in crate.data_entities)

    assert "not an empty folder" in built_mini.wcst("export", "mini", target, status=2)
    (target / "tables/preference.csv").unlink()
    assert "preference.csv: missing" in wcst(tmp_path, "verify", target, status=1)


def test_faces_are_exported_when_asked_for_and_edited_results_never(mini, tmp_path):
    mini.wcst("export", "results/mini", tmp_path / "with", "--faces")
    assert (tmp_path / "with/figures/samples_utkface.png").exists()
    mini.edit("results/mini/tables/preference.csv")
    assert "preference.csv: edited" in mini.wcst("export", "mini", tmp_path / "edited", status=2)
    assert not (tmp_path / "edited").exists()


def test_a_study_goes_on_from_the_export_of_its_finished_runs_and_trains_only_the_others(mini, tmp_path):
    whole = (mini.results / "tables/preference.csv").read_bytes()
    for unfinished in ("tables", "figures", "runs/utkface/all/ffnet/seed1"):
        shutil.rmtree(mini.results / unfinished)
    for file in mini.results.glob("report.html*"):
        file.unlink()
    assert "--unfinished" in mini.wcst("export", "smoke", "my.yaml", tmp_path / "refused", status=2)
    mini.wcst("export", "results/mini", export := tmp_path / "export", "--unfinished")
    assert verify(export).problems == [] and "compute" not in (export / "study.yaml").read_text()

    shutil.rmtree(mini.folder / "results")
    shutil.copytree(export, mini.results)
    mini.snakemake("results/mini/tables/preference.csv")
    assert [path.parent.name for path in mini.results.glob("runs/**/*.safetensors")] == ["seed1"]
    assert (mini.results / "tables/preference.csv").read_bytes() == whole


def test_a_compact_export_has_its_records_in_one_file_and_verifies_like_any_other(built_mini, tmp_path):
    built_mini.wcst("export", "mini", export := tmp_path / "export", "--compact")
    assert not list(export.rglob("*.prov.json")) and not (export / "runs").exists()
    assert "do not" not in wcst(tmp_path, "verify", export)
    figure = shutil.copy(export / "figures/preference.png", tmp_path / "copy.png")
    whole = built_mini.wcst("why", built_mini.results / "figures/preference.png", "--json")
    assert wcst(tmp_path, "why", figure, "--in", export, "--json") == whole
    assert wcst(tmp_path, "reproduce", export / "figures/preference.png").startswith("identical")

    (export / "tables/preference.csv").write_text("edited")
    lines = (export / "wcst-records.jsonl").read_text().splitlines()
    damaged = [
        line[:-9] if json.loads(line)["path"].endswith("ffnet/seed1/accuracy.csv") else line for line in lines
    ]
    (export / "wcst-records.jsonl").write_text("\n".join(damaged))
    said = wcst(tmp_path, "verify", export, status=1)
    assert "preference.csv: truncated" in said and "seed1/accuracy.csv: missing, and so is its record" in said


@pytest.mark.parametrize("flags", [[], ["--compact"]])
@pytest.mark.long
def test_a_stranger_redraws_an_export_and_with_the_sources_reproduces_any_result(built_mini, tmp_path, flags):
    (tmp_path / "results").mkdir()
    built_mini.wcst("export", "mini", export := tmp_path / "results/mini", *flags)
    assert {"study.yaml", "envs/requirements.txt"} <= json.loads((export / "wcst-export.json").read_text())[
        "to_rerun"
    ].keys()
    (tmp_path / "narrow.yaml").write_text("style: {width: 4}")
    figure = "results/mini/figures/preference.png"
    before = (tmp_path / figure).read_bytes()
    assert wcst(tmp_path, "reproduce", figure).startswith("identical")

    table = "results/mini/runs/utkface/all/ffnet/seed1/accuracy.csv"
    key = re.search(r"^source (\S+): photos", wcst(tmp_path, "why", table), re.MULTILINE)[1]
    assert f"Give --source {key}=PATH" in wcst(tmp_path, "reproduce", table, status=2)
    said = wcst(tmp_path, "reproduce", table, "--source", f"{key}={built_mini.folder / 'photos'}")
    assert "making data/utkface/images.h5" in said and said.splitlines()[-1].startswith("identical")

    assert "1 of 1 jobs" in wcst(tmp_path, "run", export / "study.yaml", "narrow.yaml", figure)
    assert (tmp_path / figure).read_bytes() != before
    (export / "study.yaml").write_text("name: other")
    assert "study.yaml: edited" in wcst(tmp_path, "verify", export, status=1)
