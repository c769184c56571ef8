"""Whether it matters which classes meet on the diagonal."""
