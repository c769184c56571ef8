"""A figure from its module, tables and settings, for a rule and for a notebook alike."""

import importlib
import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from wcst.figures.sampled import with_samples
from wcst.figures.style import Style


def draw(module: str, style: Style, tables: Mapping[str, pd.DataFrame], options: Mapping[str, Any]) -> Figure:
    """The module's `draw` gets the tables that it names, or all if it takes `**tables`.

    A stored study may have tables that today's figure does not use. `image_counts` is for the footnote.
    """
    if "image_counts" in tables:
        note = with_samples(style.note, tables["image_counts"], style.kinds, style.titles)
        style = replace(style, note=note)
    function = importlib.import_module(module).draw
    arguments = inspect.getfullargspec(function)
    if not arguments.varkw:
        named = {*arguments.args, *arguments.kwonlyargs}
        tables = {role: table for role, table in tables.items() if role in named}
    return function(style, **tables, **options)
