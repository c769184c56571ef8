"""A new model for a study, from any source, ready for the study's pictures in [−1, 1]."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from PIL import Image
from torch import nn

from wcst.data.users_code import in_one_line
from wcst.errors import InputError
from wcst.networks.loading import sources
from wcst.networks.loading.design import Design
from wcst.networks.loading.fetched import Fetched, fetch
from wcst.networks.loading.pixels import AdaptPixels
from wcst.networks.loading.seeding import seeded
from wcst.networks.loading.spec import ModelSpec
from wcst.networks.training.inference import evaluating


def build_model(
    name: str, classes: int, *, image_size: int = 64, seed: int | None = None, **options: Any
) -> nn.Module:
    """A new model for pictures of `image_size` in [−1, 1].

    `name` is `ffnet`, `resnet20`, `vit`, or anything else that an architecture's `model` can be in a
    study. `options` are that architecture's, and for a library's model also its `size`, `mean` and `std`.
    Without a `seed` it is 0 or, inside a study's `module:function`, the run's.
    """
    return build_design(Design.from_settings(name, options), classes, image_size, seed)


def build_design(
    design: Design,
    classes: int,
    image_size: int,
    seed: int | None,
    fetched: Fetched | None = None,
    starts_a_run: bool = False,
) -> nn.Module:
    """Without `fetched`, whatever the model needs from its publisher is fetched now."""
    if not design.is_from_a_library:
        side = design.size if isinstance(design.size, int) else image_size
        arguments = {key: value for key, value in design.arguments.items() if key != "image_size"}
        spec = ModelSpec(design.name, options=arguments, size=[side, side])
        with seeded(seed):
            built = sources.build(spec, classes, None)
            if starts_a_run and seed and torch.initial_seed() != seed:
                _check_that_seeds_differ(
                    design.name, built.module, lambda: sources.build(spec, classes, None).module
                )
        return _behind_its_pixels(design, built, image_size)

    fetched = fetched or fetch_design(design)
    with seeded(seed), _naming_unknown_options(design):
        built = fetched.build(_spec(design, image_size), classes)
    if design.pretrained:
        _load_published(design, built.module, fetched)
    model = _behind_its_pixels(design, built, image_size)
    _check_that_it_runs(design, model, image_size)
    return model.train().to(memory_format=torch.channels_last)


def freeze_all_but_the_head(model: nn.Module, image_size: int) -> None:
    """The head is the last layer with weights of its own that an image goes through."""
    called: list[nn.Module] = []
    with ExitStack() as stack, evaluating(model):
        for layer in model.modules():
            if list(layer.parameters(recurse=False)):
                stack.enter_context(layer.register_forward_pre_hook(lambda layer, _: called.append(layer)))
        model(torch.zeros(2, 3, image_size, image_size))
    if not called:
        raise InputError("The model has no layer that is plainly its head. Freeze it in your own function.")
    model.requires_grad_(False)
    called[-1].requires_grad_()


def _check_that_seeds_differ(name: str, model: nn.Module, build: Callable[[], nn.Module]) -> None:
    """For a function that sets a seed of its own. It may take that from the run's, or use it for one part."""
    with seeded(0):
        other = build()
    if all(map(torch.equal, model.parameters(), other.parameters())):
        raise InputError(
            f"{name} sets a seed of its own, so all seeds would start from the same weights. Remove that "
            "line, or give the function an argument `seed` and use that."
        )


def fetch_design(design: Design) -> Fetched:
    """All that a library's model needs from its publisher."""
    with _naming_unknown_options(design):
        return fetch(_spec(design, None), with_weights=design.pretrained)


@contextmanager
def _naming_unknown_options(design: Design) -> Iterator[None]:
    try:
        yield
    except TypeError as error:
        if not design.arguments:
            raise
        raise InputError(f"{design.name} does not take these `options` ({in_one_line(error)}).") from error


def _spec(design: Design, image_size: int | None) -> ModelSpec:
    """How a library is to build it."""
    arguments = design.arguments
    side = design.size if isinstance(design.size, int) else None
    if not design.adapts_pixels:
        side = image_size
        if design.name in ("googlenet", "inception_v3"):  # torchvision's settings for training from scratch.
            arguments = {"transform_input": False, "init_weights": True} | arguments
    size = [side, side] if side else None
    return ModelSpec(design.name, options=arguments, size=size, mean=design.mean, std=design.std)


def _load_published(design: Design, model: nn.Module, fetched: Fetched) -> None:
    state = model.state_dict()
    new = [] if design.keeps_head else fetched.head
    for name in state.keys() - new:
        if state[name].shape == fetched.weights[name].shape:
            state[name] = fetched.weights[name]
        elif name in fetched.head:
            raise InputError(
                f"{design.name} was published with {len(fetched.weights[name])} outputs, and the cue set has "
                f"{len(state[name])} classes. Give the fine-tuned `weights`, or leave out `trained`."
            )
        else:
            raise InputError(f"{design.name}: its published {name} does not fit. Leave out its `size`.")
    model.load_state_dict(state)


def _behind_its_pixels(design: Design, built: sources.Built, image_size: int) -> nn.Module:
    """The model, after a layer that gives it pictures of the size and scale that it wants, if it has any."""
    if not design.adapts_pixels:
        return built.module
    if design.size == "own" and built.prepare:
        size = tuple(built.prepare(Image.new("RGB", (image_size, image_size))).shape[-2:])
    else:
        side = design.size if isinstance(design.size, int) else image_size
        size = (side, side)
    mean, std = design.mean or built.mean, design.std or built.std
    return nn.Sequential(AdaptPixels(size, mean, std, built.is_bgr, built.resampling), built.module)


def _check_that_it_runs(design: Design, model: nn.Module, image_size: int) -> None:
    try:
        with torch.no_grad():
            model.eval()(torch.zeros(1, 3, image_size, image_size))
    except (RuntimeError, AssertionError, ValueError) as error:
        side = design.size if isinstance(design.size, int) else image_size
        raise InputError(
            f"{design.name} cannot take images of {side} pixels ({in_one_line(error)}). Set its `size` to "
            "`own`, or raise image_size."
        ) from error
