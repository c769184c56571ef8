"""Painted cues: drawn on a picture when a split is read, so that any pictures can be set against them."""
