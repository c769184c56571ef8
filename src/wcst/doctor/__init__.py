"""Trying a machine before a study runs on it."""
