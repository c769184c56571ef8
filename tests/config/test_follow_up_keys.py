"""The keys of painted cues, of the user's training functions and of models from other libraries."""

import pytest

from wcst import InputError
from wcst.config.load import load_config, study_files
from wcst.config.sweep import sweep_of
from wcst.home import Home


def study(changes, base="smoke"):
    return load_config(study_files([base], Home.installed()), changes)


def cue(name="mark", **keys):
    return {"datasets": {"dsprites": {"cues": {name: keys}}}}


def architecture(**keys):
    return {"architectures": {"mine": {"model": "resnet20"} | keys}}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (cue(paint="pach"), r"cues.mark.paint: .* Did you mean 'patch'"),
        (cue(paint="patch", strength=1.5), r"cues.mark.strength: .* less than or equal to 1"),
        (cue("shape", strength=0.5), r"cues.shape.strength: only a painted cue"),
        (cue("color", paint="tint", values=None), r"cues.color.paint: that name is taken"),
        (cue(paint="patch", values=["a", "b"]), r"cues.mark.values: a painted cue has levels"),
        (architecture(optimizer="adma"), r"mine.optimizer: .* Did you mean 'adam'"),
        (architecture(augment="jitter"), r"mine.augment: 'jitter' should be module:function"),
        (architecture(size=224), r"mine.size: resnet20 takes the study's images"),
        (architecture(model="./tuned.pt"), r"mine.model: .* Weights go under `weights`"),
        (architecture(model="lab/net", options={"pretraind": False}), "Did you mean 'pretrained'"),
    ],
)
def test_a_key_that_cannot_be_used_is_named(changes, words):
    with pytest.raises(InputError, match=words):
        study(changes)


def test_the_probes_train_without_the_users_functions_and_say_so():
    own = {"loss": "methods:smooth", "optimizer": "methods:sam"}
    found = study({"architectures": {"resnet20": own}})
    assert found.architectures["resnet20"].preference_training == own
    assert found.architectures["resnet20"].optimizing == study({}).architectures["resnet20"].optimizing
    assert "has its own loss, optimizer" in found.warnings[0]


def test_the_painted_study_sweeps_a_strength_and_shows_the_painted_cue_in_its_samples():
    found = study({}, "painted")
    sweep = sweep_of(found)
    assert [each["cue"] for each in sweep.strengths()] == ["tint"]
    assert len({sweep.name(point, "dsprites", "all") for point in sweep.points}) == len(sweep.points)
    assert found.datasets["dsprites"].sampled_cues == ["shape", "tint"]
