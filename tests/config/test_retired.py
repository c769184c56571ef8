import pytest

pytest.importorskip("pydantic")

from wcst.config.load import load_config, study_files
from wcst.errors import InputError
from wcst.home import Home


def load(*studies, **overrides):
    return load_config(study_files(studies, Home.installed()), overrides)


def test_a_retired_key_at_its_former_default_is_passed_over():
    former = {"solution": {"until": "last_epoch", "own_seeds": "true"}, "path": {"every_repeat": False}}
    assert load(**former) == load()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("solution: {until: solved}", "solution.until: this key is retired. Remove it.*solution.epochs"),
        ("solution: {own_seeds: false}", "solution.own_seeds: this key is retired"),
        ("surface: {every_repeat: true}", "surface.every_repeat: this key is retired"),
    ],
)
def test_at_another_value_it_gets_its_upgrade_step(tmp_path, text, words):
    (tmp_path / "old.yaml").write_text(text)
    with pytest.raises(InputError, match=f"old.yaml: {words}"):
        load(str(tmp_path / "old.yaml"))
