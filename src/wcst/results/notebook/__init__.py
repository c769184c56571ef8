"""A study's splits, models, tables and figures in Python, by its records."""
