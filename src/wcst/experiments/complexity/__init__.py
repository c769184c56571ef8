"""The smallest model that learns each cue."""
