"""A model biased to each cue, around which other experiments measure."""
