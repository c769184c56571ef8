"""How faint a painted cue can be before the model turns to another. It is drawn as a predictivity is."""

from wcst.experiments.sweep.figure_predictivity import draw as draw

TITLE = "How strong must a painted cue be?"
CAPTION = (
    "Only the strength of the paint varies. The painted cue's lead is its accuracy over all test cells less "
    "that of the best other cue, so a method follows the paint above the dashed line. The sooner it crosses, "
    "the more available the paint is to it (Hermann et al., 2023). Lines are means over seeds, and bands "
    "reach from the lowest seed to the highest."
)
