import re

import pytest

from wcst import InputError
from wcst.config.load import load_config, study_files, validate
from wcst.home import Home


def demo(architectures, **more):
    """Its ResNet20 has width 8, and its ViT width 48 and depth 2."""
    run = {"architectures": list(architectures), "experiments": ["preference"]}
    return load_config(
        study_files(["demo"], Home.installed()), {"run": run, "architectures": architectures, **more}
    )


def test_a_variant_starts_from_its_parent_as_the_study_has_it_through_a_chain():
    study = demo(
        {"c": {"extends": "b", "options": {"mlp": 7}}, "b": {"extends": "vit", "options": {"depth": 5}}}
    )
    last = study.architectures["c"]
    assert last.options == {"patch": 8, "width": 48, "depth": 5, "heads": 3, "mlp": 7}
    assert (last.model, last.optimizer, last.learning_rate, last.preference_epochs) == (
        "vit",
        "sgd",
        0.005,
        55,
    )
    assert study.architectures["vit"].options["depth"] == 2 and study.warnings == []
    assert validate(study.model_dump(mode="json")).architectures == study.architectures


def test_a_variant_with_another_model_inherits_the_training_and_not_the_options():
    variant = demo({"b": {"extends": "vit", "model": "resnet20"}}).architectures["b"]
    assert (variant.options, variant.optimizer) == ({"width": 16}, "sgd")


@pytest.mark.parametrize(
    ("architectures", "message"),
    [
        (
            {"a": {"extends": "resnet2"}},
            "architectures.a.extends: there is no architecture 'resnet2'. Did you",
        ),
        ({"a": {"extends": "b"}, "b": {"extends": "a"}}, "in a circle: a extends b extends a"),
        ({"a": {"extends": "a"}}, "in a circle: a extends a"),
        ({"a": {"extends": ["vit"]}}, "architectures.a.extends: should be a valid string"),
        (
            {"a": {"extends": "vit", "options": {"heads": 5}}},
            "architectures.a.options.width: 48 is no multiple",
        ),
        ({"resnet20": {"schedule": "cos"}}, "'constant', 'linear', 'cosine' or 'step'"),
        ({"resnet20": {"warmup_epochs": 5}}, "warmup_epochs: the warm-up must end before the last of its 5"),
    ],
)
def test_a_mistake_in_an_architecture_is_named(architectures, message):
    with pytest.raises(InputError, match=re.escape(message)):
        demo(architectures)


def test_a_variant_that_differs_without_saying_so_gets_a_warning():
    (warning,) = demo({"fast": {"model": "resnet20", "learning_rate": 0.01}}).warnings
    assert "has options.width 16 (not 8). To start from them, write `extends: resnet20`" in warning
    (warning,) = demo({"deep": {"model": "vit", "options": {"width": 48, "depth": 9, "mlp": 96}}}).warnings
    assert "optimizer adam (not sgd)" in warning and "options" not in warning
    assert demo({"fast": {"model": "resnet20", "options": {"width": 16}}}).warnings == []
