"""The sections of the experiments and the audit, each checked against the dataclass in its folder."""

import dataclasses
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_type_hints

from pydantic import AfterValidator, BeforeValidator, create_model

from wcst.auditing.settings import Section as AuditSection
from wcst.config.base import Section, check_keys, distinct
from wcst.errors import InputError, KeyProblem
from wcst.experiments.keys import IN_ORDER
from wcst.experiments.registry import EXPERIMENTS, settings_class


def key_types(settings: Any) -> dict[str, Any]:
    """Each key of a dataclass of settings, with its type and what that is annotated with."""
    hints = get_type_hints(settings, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(settings)}


def checked(settings: Any) -> Any:
    """The type of a section that is a dataclass. Its keys are checked, and so are those of any inside it."""
    return Annotated[settings, BeforeValidator(partial(_check_all_keys, settings))]


def _check_all_keys(settings: Any, given: Any) -> Any:
    kinds = key_types(settings)
    for key, value in check_keys(kinds, given).items() if isinstance(given, dict) else ():
        for inner in filter(dataclasses.is_dataclass, (kinds[key], *get_args(kinds[key]))):
            try:
                _check_all_keys(inner, value)
            except KeyProblem as problem:
                raise KeyProblem(f"{key}.{problem.key}", str(problem)) from None
    return given


def _with_lists_in_order(settings: Any) -> Any:
    ordered = {}
    for key, kind in key_types(type(settings)).items():
        if IN_ORDER in get_args(kind):
            try:
                ordered[key] = sorted(distinct(getattr(settings, key)))
            except ValueError as error:
                raise KeyProblem(key, str(error)) from None
    return dataclasses.replace(settings, **ordered)


def _with_known_edits(audit: AuditSection) -> AuditSection:
    if audit.edits:
        from wcst.auditing.edits.kinds import edits_named  # Slow to import, and few studies name edits.

        try:
            edits_named([name for name in audit.edits if ":" not in name], audit.subject is not None)
        except InputError as error:
            raise KeyProblem("edits", str(error)) from None
    return audit


def _sections() -> dict[str, Any]:
    classes = {name: settings_class(name) for name in EXPERIMENTS} | {"solution": settings_class("solutions")}
    sections = {}
    for name, settings in classes.items():
        if key_types(settings):
            sections[name] = Annotated[checked(settings), AfterValidator(_with_lists_in_order)]
    return sections | {"audit": Annotated[checked(AuditSection), AfterValidator(_with_known_edits)]}


if TYPE_CHECKING:
    from wcst.experiments.balance.settings import Settings as BalanceSettings
    from wcst.experiments.preference.settings import Settings as PreferenceSettings
    from wcst.experiments.solutions.settings import Settings as SolutionSettings

    class ExperimentSections(Section):
        """Those that code outside the experiments reads by name."""

        preference: PreferenceSettings
        solution: SolutionSettings
        balance: BalanceSettings
        audit: AuditSection

else:
    ExperimentSections = create_model("ExperimentSections", __base__=Section, **_sections())
