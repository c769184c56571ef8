"""A study file that names its base."""

import pytest
import yaml

from wcst import InputError
from wcst.config.load import load_config, study_files
from wcst.engine.provenance.paths import portable
from wcst.home import Home


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "studies").mkdir()
    (tmp_path / "studies/tiny.yaml").write_text("extends: smoke\nname: tiny\npreference: {epochs: 2}\n")
    return tmp_path


def study(*names):
    return load_config(study_files(names, Home.installed()))


def test_a_file_that_extends_a_study_is_that_study_with_the_file_after_it(folder):
    (folder / "plain.yaml").write_text("name: tiny\npreference: {epochs: 2}\n")
    expected = portable(study("smoke", "plain.yaml"))
    assert portable(study("studies/tiny")) == portable(study("smoke", "studies/tiny")) == expected
    as_configfiles = [Home.installed().folder / "config.yaml", folder / "studies/tiny.yaml"]
    assert portable(load_config(as_configfiles)) == expected


def test_a_base_is_found_beside_the_file_and_is_applied_once(folder):
    (folder / "studies/seeded.yaml").write_text("extends: tiny.yaml\nseeds: [5]\n")
    (folder / "larger.yaml").write_text("extends: smoke\nimage_size: 32\n")
    found = study("studies/seeded.yaml", "larger.yaml")
    assert (found.name, found.preference.epochs, found.seeds, found.image_size) == ("tiny", 2, [5], 32)


@pytest.mark.parametrize(
    ("base", "words"),
    [
        ("smok", r"mine.yaml: extends: smok is neither .* Did you mean 'smoke'"),
        ("mine", r"circle: .*mine.yaml extends .*mine.yaml"),
        ("[smoke, demo]", r"mine.yaml: extends: .* one study"),
    ],
)
def test_a_base_that_cannot_be_used_is_named(folder, base, words):
    (folder / "mine.yaml").write_text(f"extends: {base}\n")
    with pytest.raises(InputError, match=words):
        study("mine")


def test_a_file_that_was_run_on_top_of_another_study_warns_when_it_is_named_alone(folder):
    (folder / "plain.yaml").write_text("name: tiny\n")
    (folder / "results/tiny").mkdir(parents=True)
    (folder / "results/tiny/study.yaml").write_text(yaml.safe_dump(portable(study("smoke", "plain"))))
    (warning,) = study("plain").warnings
    assert "extends: smoke" in warning
    assert not study("smoke", "plain").warnings and not study("studies/tiny").warnings


@pytest.mark.parametrize("text", ["", "\ufeff\r\n", "# name: mine\n", "---\n"])
def test_an_empty_file_is_not_the_paper(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=r"mine\.yaml is empty"):
        load_config(study_files([str(tmp_path / "mine.yaml")], Home.installed()))
    assert load_config(study_files(["smoke", str(tmp_path / "mine.yaml")], Home.installed())).name == "smoke"


def test_a_name_that_is_built_in_and_the_users_own_is_refused_unless_the_file_itself_is_named(
    tmp_path, monkeypatch
):
    def names(*studies):
        return [path.parent.name or "own" for path in study_files(studies, Home.installed())[1:]]

    monkeypatch.chdir(tmp_path)
    (tmp_path / "painted.yaml").write_text("extends: smoke")
    (tmp_path / "smoke.yaml").write_text("extends: smoke")
    (tmp_path / "child.yaml").write_text("extends: painted")
    for ambiguous in ("child.yaml", "painted"):
        with pytest.raises(InputError, match=r"both a built-in study and your file painted\.yaml"):
            names(ambiguous)
    assert names("smoke.yaml") == names("smoke", "smoke.yaml") == ["studies", "own"]
