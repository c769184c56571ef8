"""The preference test: train where every cue gives the label, and see which the model follows."""
