"""Architectures that start from another: `extends`, and a warning where it seems to be forgotten."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from wcst.config.architectures import BUILT_IN, FUNCTION_KEYS, Architecture
from wcst.config.base import merge, require_known
from wcst.data.users_code import with_arguments
from wcst.errors import KeyProblem

_TRAINING = (
    *("optimizer", "learning_rate", "momentum", "weight_decay", "preference_epochs"),
    *("schedule", "warmup_epochs", "step_epochs", "step_factor", "augment", "loss", "frozen"),
)


def inherited(given: Mapping[str, Any], name: str, children: tuple[str, ...] = ()) -> Any:
    """An architecture's keys over those of all that it extends. Another `model` has options of its own."""
    own = given[name]
    if not isinstance(own, dict) or not isinstance(own.get("extends"), str | int | float):
        return own
    key, parent, chain = f"architectures.{name}.extends", str(own["extends"]), (*children, name)
    require_known(key, "architecture", parent, given)
    if parent in chain:
        circle = " extends ".join([*chain[chain.index(parent) :], parent])
        raise KeyProblem(key, f"this goes in a circle: {circle}. Give one of them a `model` instead.")
    base, options = inherited(given, parent, chain), own.get("options", {})
    if not isinstance(base, dict):
        return own
    if own.get("model", base.get("model")) == base.get("model"):
        options = merge(base, {"options": options})["options"]
    keys = {key: value for key, value in base.items() if key != "title"} | own | {"options": options}
    for key in FUNCTION_KEYS:  # Arguments alone are for the function that it inherits.
        if isinstance(own.get(key), dict) and "function" not in own[key]:
            function, arguments = with_arguments(base.get(key))
            keys[key] = {"function": function} | arguments | own[key]
    return keys


def unlike_their_model(
    architectures: Mapping[str, Architecture], given: Mapping[str, Any], names: Iterable[str]
) -> Iterator[str]:
    """A warning for each variant of a built-in model that differs from the study's own without saying so."""
    for name in names:
        variant, stated = architectures[name], inherited(given, name) if name in given else {}
        if variant.model not in BUILT_IN or not stated:
            continue
        own, root = architectures.get(variant.model), name
        while parent := architectures[root].extends:
            root = parent
        if not own or own.model != variant.model or root == variant.model:
            continue
        unstated = [
            (f"options.{key}", value, own.options[key])
            for key, value in variant.options.items()
            if key not in stated.get("options", {})
        ]
        unstated += [
            (key, getattr(variant, key), getattr(own, key))
            for key in _TRAINING
            if key not in stated and not variant.trained
        ]
        if differing := [f"{key} {here} (not {there})" for key, here, there in unstated if here != there]:
            yield (
                f"architectures.{name} does not take this study's settings for {variant.model}, and so has "
                f"{', '.join(differing).replace('None', 'null')}. To start from them, write "
                f"`extends: {variant.model}` in place of `model`. To keep these values, state them."
            )
