"""How faint a painted cue can be before the model turns to another. It is drawn as a predictivity is."""

from wcst.experiments.sweep.figure_predictivity import draw as draw

TITLE = "How strong must a painted cue be?"
CAPTION = (
    "In training every cue gives the label, and only the strength of the paint varies. Lines are each cue's "
    "accuracy over all test cells, as means over seeds, and bands reach from the lowest seed to the highest. "
    "The lead changes hands somewhere in the shaded interval, between two of the values tried. The lower "
    "that lies, the more available the painted cue is to the model (Hermann et al., 2023)."
)
