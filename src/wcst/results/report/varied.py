"""The titles and captions of figures whose study has a sweep, or cues that are not equally good."""

_BARS = (
    "Each bar is the accuracy over all test cells when that cue is taken as the label, so the longest "
    "coloured bar is the cue that the model follows. Grey is the accuracy where the cues agree. Dots are "
    "seeds, whiskers ± σ, and the dashed line is chance."
)
_POINTS = "Each group of bars is one point of the sweep. A setting that does not touch a model is left out."
_OPPORTUNITY = (
    "How much each cue tells about the label, as normalised mutual information, in the data as it comes and "
    "in training at the study's own settings."
)

SWEPT = {
    "preference": ("Which cue is chosen, at each point of the sweep?", f"{_POINTS} {_BARS}"),
    "preference_without_dominant": (
        "Without the dominant cue",
        f"The same test with the strongest cue left to vary at random. {_POINTS}",
    ),
    "learning_curves": (
        "When is the choice made?",
        "Each cue's accuracy during training, on a subset of the test pictures, with a panel for each point "
        "of the sweep. Lines are means over seeds, and bands reach from the lowest to the highest.",
    ),
    "predictivity": (
        "When does a more reliable cue overtake an easier one?",
        "A cue's predictivity is the share of the training pictures on which it gives the label (Hermann et "
        "al., 2023). Lines are each cue's accuracy over all test cells, as means over seeds, and bands reach "
        "from the lowest seed to the highest. The lead changes hands somewhere in the shaded interval, "
        "between two of the values tried.",
    ),
    "balance": ("Opportunity", f"{_OPPORTUNITY} The sweep's figures show which cue the models took."),
}
UNEQUAL = {
    "preference": (
        "Which cue is chosen?",
        f"Here some cues give the label on only a share of training pictures, their predictivity. {_BARS}",
    ),
    "balance": ("Opportunity beside choice", f"{_OPPORTUNITY} Beside it, which cue the models took."),
}
