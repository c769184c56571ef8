"""The study's self-contained report."""
