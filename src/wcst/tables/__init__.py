"""Summaries of the long tables: one module an experiment, each with a function `summarize`."""
