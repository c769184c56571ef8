"""How many pictures on which the cues disagree it takes to break a shortcut."""
