"""How a study differs from the paper's."""
