"""A model at any point of its parameter space."""
