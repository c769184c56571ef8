"""A finished study as people see it: verdicts, the report, the notebook's view and comparisons."""
