"""The experiments' sections of the config, each checked against the dataclass in its folder."""

import dataclasses
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_type_hints

from pydantic import AfterValidator, BeforeValidator, create_model

from wcst.config.base import Section, check_keys, distinct
from wcst.errors import KeyProblem
from wcst.experiments.keys import IN_ORDER
from wcst.experiments.registry import EXPERIMENTS, settings_class


def key_types(settings: Any) -> dict[str, Any]:
    """Each key of a dataclass of settings, with its type and what that is annotated with."""
    hints = get_type_hints(settings, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(settings)}


def _with_lists_in_order(settings: Any) -> Any:
    ordered = {}
    for key, kind in key_types(type(settings)).items():
        if IN_ORDER in get_args(kind):
            try:
                ordered[key] = sorted(distinct(getattr(settings, key)))
            except ValueError as error:
                raise KeyProblem(key, str(error)) from None
    return dataclasses.replace(settings, **ordered)


def _sections() -> dict[str, Any]:
    classes = {name: settings_class(name) for name in EXPERIMENTS} | {"solution": settings_class("solutions")}
    sections = {}
    for name, settings in classes.items():
        if kinds := key_types(settings):
            checks = BeforeValidator(partial(check_keys, kinds)), AfterValidator(_with_lists_in_order)
            sections[name] = Annotated[settings, *checks]
    return sections


if TYPE_CHECKING:
    from wcst.experiments.balance.settings import Settings as BalanceSettings
    from wcst.experiments.preference.settings import Settings as PreferenceSettings
    from wcst.experiments.solutions.settings import Settings as SolutionSettings

    class ExperimentSections(Section):
        """Those that code outside the experiments reads by name."""

        preference: PreferenceSettings
        solution: SolutionSettings
        balance: BalanceSettings

else:
    ExperimentSections = create_model("ExperimentSections", __base__=Section, **_sections())
