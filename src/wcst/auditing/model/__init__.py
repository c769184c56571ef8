"""The audited model: getting it, making sense of its outputs, and running it on every image."""
