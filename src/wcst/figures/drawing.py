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
    """The module's `draw` gets the tables that it has arguments for. `image_counts` is for the footnote."""
    if "image_counts" in tables:
        note = with_samples(style.note, tables["image_counts"], style.kinds, style.titles)
        style = replace(style, note=note)
    function = importlib.import_module(module).draw
    wanted = inspect.signature(function).parameters
    return function(style, **{role: table for role, table in tables.items() if role in wanted}, **options)
