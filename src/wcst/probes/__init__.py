"""Measurements of the parameter space around a solution."""
