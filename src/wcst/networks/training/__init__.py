"""One training loop, and how its models are scored."""
