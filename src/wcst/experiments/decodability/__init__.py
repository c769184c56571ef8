"""Whether a cue that a model does not use is also one that it has not learned."""
