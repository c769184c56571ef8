"""From a config to the list of jobs, each with a key that stands for all that it depends on."""
