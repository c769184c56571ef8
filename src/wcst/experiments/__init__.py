"""A folder for each experiment, and beside them the statistics and controls that they share."""
