"""Functions with arguments, titles and repairs in a study's config."""

import pytest

from wcst.config.load import merge, read_study, validate
from wcst.config.sweep import sweep_of
from wcst.errors import InputError
from wcst.home import Home

DECOUPLING, DRO = (f"wcst.networks.recipes:{name}" for name in ("spectral_decoupling", "GroupDRO"))
PREDICTIVITY = "datasets.dsprites.cue_sets.all.predictivity.color"


def study(architectures, **more):
    run = {"datasets": ["dsprites"], "architectures": list(architectures), "experiments": ["preference"]}
    own = {name: {"extends": "resnet20"} | keys for name, keys in architectures.items()}
    sets = {"dsprites": {"cue_sets": {"without_dominant": None}}}
    defaults = read_study(Home.installed().folder / "config.yaml")
    return validate(merge(merge(defaults, {"run": run, "architectures": own, "datasets": sets}), more))


@pytest.mark.parametrize("loss", [DECOUPLING, {"function": DECOUPLING, "strength": 1}])
@pytest.mark.parametrize("swept", ["first", "second"])
def test_an_argument_is_swept_in_either_form_and_where_the_function_is_inherited(loss, swept):
    architectures = {"first": {"loss": loss}, "second": {"extends": "first"}}
    sweep = sweep_of(study(architectures, sweep={f"architectures.{swept}.loss.strength": [0.1, 0.3]}))
    losses = [point.study.architectures["second"].loss for point in sweep.points]
    assert losses == [{"function": DECOUPLING, "strength": strength} for strength in (0.1, 0.3)]


@pytest.mark.parametrize(
    "architectures, more, cause",
    [
        ({"a": {"loss": {"strength": 1}}}, {}, r"loss\.function"),
        ({"a": {"optimizer": {"function": "adam"}}}, {}, r"optimizer\.function"),
        ({"a": {"loss": DRO}}, {}, "needs the cue"),
        ({"a": {"loss": {"function": DRO, "cue": "colour"}}}, {}, "color"),
        ({"a": {"loss": {"function": DRO, "cue": "color"}}}, {}, "no group in which it misleads"),
        (
            {"a": {"loss": {"function": DRO, "cue": "color"}}},
            {"sweep": {PREDICTIVITY: [0.9, 1]}},
            "= 1: .*misleads",
        ),
        ({"a": {"title": "Mine"}, "b": {"title": "Mine"}}, {}, "another is called"),
    ],
)
def test_a_method_that_cannot_work_is_refused_before_any_job(architectures, more, cause):
    with pytest.raises(InputError, match=cause):
        sweep_of(study(architectures, **more))


def test_group_dro_is_taken_where_every_point_has_a_cue_that_misleads():
    sweep = {PREDICTIVITY: [0.8, 0.9]}
    assert len(sweep_of(study({"a": {"loss": {"function": DRO, "cue": "color"}}}, sweep=sweep)).points) == 2


def test_a_title_is_not_inherited():
    assert study({"a": {"title": "Mine"}, "b": {"extends": "a"}}).architecture_titles == {"a": "Mine"}


@pytest.mark.parametrize(
    "sweep, doublings",
    [
        ({"split.diagonal_size": [300, 600]}, 2),
        ({"preference.epochs": [1, 2]}, 0),
        ({"preference": [{"epochs": 1}, {"epochs": 2}]}, 0),
        ({"architectures.a.preference_epochs": [1, 2]}, 0),
    ],
)
def test_a_sweep_gets_repairs_unless_it_sweeps_the_epochs(sweep, doublings):
    assert study({"a": {}}, sweep=sweep).preference_doublings == doublings
