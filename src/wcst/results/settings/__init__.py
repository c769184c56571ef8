"""The settings that results depend on, and how they differ from the paper's."""
