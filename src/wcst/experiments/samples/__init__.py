"""The figures that introduce the test."""
