"""Figures, drawn from tables alone: one module a figure, each with a function `draw`."""
