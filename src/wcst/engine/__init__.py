"""Deciding what to run, running it, and recording it."""
