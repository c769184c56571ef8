"""A study file means what its writer wrote."""

import subprocess
import sys
from functools import reduce

import pytest

from wcst.config.load import load_config, study_files
from wcst.errors import InputError
from wcst.home import Home

OWN = """
datasets:
  t:
    source: t.csv
    images: .
    cue_sets:
      all: [{0}, b]
    cues:
      {0}:
        values: [{1}]
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "my.yaml").write_text(text, encoding)
        return load_config(study_files([str(tmp_path / "my.yaml")], Home.installed())).model_dump()

    return load


@pytest.mark.parametrize("name", ["1.10", "010", "no", "True", "2024-01-31", "1e5", "1_000", "0x10", "7"])
def test_a_name_keeps_its_spelling(load, name):
    assert load(f"name: {name}")["name"] == name
    assert load(f"cluster: {{account: {name}}}")["cluster"]["account"] == name
    dataset = load(OWN.format(name, "x"))["datasets"]["t"]
    assert list(dataset["cues"]) == [name] and dataset["cue_sets"]["all"]["cues"] == [name, "b"]


def test_a_cues_values_stay_apart(load):
    cue = load(OWN.format("a", "1.1, 1.10, 010, 8, 2024-01-31, 12:30"))["datasets"]["t"]["cues"]["a"]
    assert cue["values"] == [1.1, "1.10", "010", 8, "2024-01-31", "12:30"]


def test_numbers_are_decimal_and_may_have_an_exponent(load):
    options = (
        "{rate: 1e-5, width: 010, odd: 09, big: 1_000, tag: '010', day: 2024-01-31, bias: no, by: {0: .5}}"
    )
    config = load(f"seeds: [010, 08]\narchitectures: {{m: {{model: 'a:b', options: {options}}}}}")
    assert config["seeds"] == [8, 10]
    assert config["architectures"]["m"]["options"] == {
        **{"rate": 0.00001, "width": 10, "odd": 9, "big": 1000},
        **{"tag": "010", "day": "2024-01-31", "bias": False, "by": {0: 0.5}},
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_no_break_space_is_a_space_except_inside_a_value(load, encoding):
    text = "name: mine  # a remark\nseeds: [ 1, 2 ] \nrun :\n  experiments:\n    - balance \nimage_size: 32 "
    assert load(text.replace(" ", "\u00a0"), encoding) == load(text)
    assert load(OWN.format("a", "10\u00a0kg"))["datasets"]["t"]["cues"]["a"]["values"] == ["10\u00a0kg"]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("architectures.vit.options.depth", 100_000),
        ("architectures.resnet20.options.width", 10**6),
        ("architectures.vit.preference_epochs", 10**7),
        ("split.full_size", 10**12),
        ("probes.repeats", 100_000),
        ("preference.epochs", 10**7),
        pytest.param("seeds", list(range(10_001)), id="seeds"),
    ],
)
def test_a_size_far_beyond_use_is_refused(load, key, value):
    with pytest.raises(InputError, match=f"my.yaml: {key}: (should be less than|at most)"):
        load(reduce(lambda inner, name: f"{{{name}: {inner}}}", reversed(key.split(".")), value))


def test_torch_is_imported_only_to_look_a_name_up():
    program = """
import sys
from wcst.config.load import load_config, study_files
from wcst.home import Home

files = study_files([], Home.installed())
load_config(files, {"run": {"architectures": ["vit", "mine:net"]}})
assert "torch" not in sys.modules
study = load_config(files, {"run": {"architectures": ["resnet18"]}})
assert study.architectures["resnet18"].design.is_from_a_library
"""
    subprocess.run([sys.executable, "-c", program], check=True)
