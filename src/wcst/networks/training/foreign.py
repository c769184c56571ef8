"""Weights that were trained elsewhere, as trainers save them."""

import re
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from wcst.errors import InputError
from wcst.networks.loading.pixels import AdaptPixels, with_extra_state

_IN_A_FOLDER = ("model.safetensors", "pytorch_model.bin")
_WRAPPERS = re.compile(r"(^|(?<=\.))(module|_orig_mod|_forward_module|_checkpoint_wrapped_module)\.")
_AVERAGED = re.compile(r"(?<![a-z])(ema|swa)(?![a-z])", re.IGNORECASE)
# What a checkpoint may hold beyond the model: a trainer's state, and Inception's and GoogLeNet's extra heads.
_NOT_NEEDED = re.compile(r"loss|criterion|metric|optim|^AuxLogits\.|^aux[12]\.", re.IGNORECASE)
_USUAL_PLACES = ("state_dict.", "model_state_dict.", "model.")


def load_foreign_weights(model: nn.Module, path: Path) -> None:
    """Load safetensors, a file from `torch.save`, or a folder with one of them. No code in it is run.

    The weights may be nested, prefixed, and beside anything else. They win over a moving average of them.
    """
    content = _read(path)
    stored = with_extra_state({_WRAPPERS.sub("", name): value for name, value in _entries(content)})
    if not any(isinstance(value, Tensor) for value in stored.values()):
        if any(hasattr(value, "_modules") for value in (content, *stored.values())):
            raise InputError(
                f"{path} holds a whole model, which cannot be loaded without running its code. Load it "
                "yourself, and save model.state_dict() with torch.save."
            )
        raise InputError(f"{path} holds no weights by name. Save model.state_dict() with torch.save.")
    if isinstance(model, nn.Sequential) and isinstance(model[0], AdaptPixels) and "0.deviation" not in stored:
        model = model[1]  # Only weights that wcst has saved have that first layer.
    state = model.state_dict(keep_vars=True)
    names = _short_names(list(state))
    try:
        prefix = _prefix(path, stored, names, state)
    except InputError:
        if not (stored := _renamed_by_transformers(model, stored)):
            raise
        prefix = _prefix(path, stored, names, state)
    state.update({name: stored[prefix + short] for name, short in names.items() if prefix + short in stored})
    try:
        model.load_state_dict(state)
    except RuntimeError as error:
        raise _misfit(path, " ".join(str(error).split())[:400]) from error


def _read(path: Path) -> Any:
    if path.is_dir():
        path = next((path / name for name in _IN_A_FOLDER if (path / name).exists()), path / _IN_A_FOLDER[0])
    if not path.is_file():
        raise InputError(f"{path} does not exist. Give the path of the model's weights.")
    try:
        if path.suffix.lower() == ".safetensors":
            return safetensors.torch.load_file(path)
        with torch.serialization.safe_globals(_stand_ins(path)):
            return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged pickle can raise anything.
        raise InputError(
            f"{path} is cut off, is no checkpoint, or is a whole model that cannot be read without running "
            "its code. Save model.state_dict() with torch.save."
        ) from error


class _Skipped:
    """Takes the place of a NumPy value in a checkpoint."""

    def __init__(self, *_: Any) -> None: ...

    def __setstate__(self, _: Any) -> None: ...


class _Emptied:
    """Takes the place of any other object. torch lets a pickle set items and attributes on an OrderedDict."""

    def __new__(cls, *_: Any) -> Any:
        return OrderedDict()


def _stand_ins(path: Path) -> list[Any]:
    """Something inert for each class and function that the file names, so that none of them is imported."""
    try:
        named = torch.serialization.get_unsafe_globals_in_checkpoint(path)
    except ValueError:  # The format before torch 1.6 cannot be listed.
        return []
    return [(_Skipped if name.startswith("numpy") else _Emptied, name) for name in named]


def _entries(value: Any, prefix: str = "", within: tuple[int, ...] = ()) -> Iterator[tuple[str, Any]]:
    """All that is nested in a checkpoint, by dotted name, which makes nesting a kind of prefix."""
    if isinstance(value, dict | list | tuple) and id(value) not in within:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield f"{prefix}{key}", inner
            yield from _entries(inner, f"{prefix}{key}.", (*within, id(value)))


def _short_names(names: list[str]) -> dict[str, str]:
    """The model's names without its wrappers, and without an attribute that holds the whole network."""
    short = [_WRAPPERS.sub("", name) for name in names]
    while all(name.count(".") > 1 for name in short) and len({name.split(".")[0] for name in short}) == 1:
        short = [name.partition(".")[2] for name in short]
    return dict(zip(names, short, strict=True))


def _prefix(path: Path, stored: dict[str, Any], names: dict[str, str], state: dict[str, Any]) -> str:
    """What stands before each of the model's names in the checkpoint."""
    tied: dict[int, list[str]] = {}
    for name, short in names.items():
        if not name.endswith("num_batches_tracked"):
            tied.setdefault(id(state[name]), []).append(short)

    def missing(prefix: str) -> list[str]:
        return [same[0] for same in tied.values() if not any(prefix + name in stored for name in same)]

    def surplus(prefix: str) -> list[str]:
        """Layers that the model lacks. All of a ResNet18's names are among a ResNet34's."""
        rest = {name.removeprefix(prefix) for name in stored if name.startswith(prefix)} - wanted
        layers = (name for name in rest if name.endswith(("weight", "bias")))
        return sorted(name for name in layers if not (_NOT_NEEDED.search(name) or _AVERAGED.search(name)))

    wanted = set(names.values())
    starts = ((name, dot.end()) for name in stored for dot in re.finditer(r"^|\.", name))
    prefixes = sorted({name[:start] for name, start in starts if name[start:] in wanted} or {""})
    fitting = [prefix for prefix in prefixes if not missing(prefix) and not surplus(prefix)]
    if not fitting:
        nearest = min(prefixes, key=lambda prefix: len(missing(prefix)))
        problem, odd = ("lacks", missing(nearest)) if missing(nearest) else ("also has", surplus(nearest))
        more = " and more" if len(odd) > 4 else ""
        raise _misfit(path, f"it {problem} {', '.join(odd[:4])}{more}.")
    fitting = [prefix for prefix in fitting if not _AVERAGED.search(prefix)] or fitting
    fitting = [prefix for prefix in fitting if prefix.startswith(_USUAL_PLACES)] or fitting
    if len(fitting) > 1:
        raise InputError(
            f"{path} holds several sets of weights that fit the model, under {' and '.join(fitting[:4])} "
            "Save the one that you mean by itself."
        )
    return fitting[0]


def _renamed_by_transformers(model: nn.Module, stored: dict[str, Any]) -> dict[str, Tensor]:
    """transformers saves some models under older names than they have in memory, and alone knows which."""
    inner: Any = next((layer for layer in model.modules() if hasattr(layer, "save_pretrained")), None)
    try:
        options = {"config": inner.config, "state_dict": stored, "output_loading_info": True}
        twin, problems = type(inner).from_pretrained(None, **options)
    except Exception:  # Not such a model, or not its weights: the first complaint stands.
        return {}
    return {} if any(problems.values()) else twin.state_dict()


def _misfit(path: Path, problem: str) -> InputError:
    return InputError(
        f"{path} does not fit the model: {problem} Build the model as it was when it was saved."
    )
