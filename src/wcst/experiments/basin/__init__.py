"""From how far off training comes back to each solution's cue."""
