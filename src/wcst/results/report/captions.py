"""What each figure shows, and how to read it."""

_CAPTIONS = {
    "preference": (
        "Which cue is chosen?",
        "For the models trained here, every cue predicts the label perfectly in training. Each bar is the "
        "accuracy over all test cells when that cue is taken as the label, so the longest coloured bar is "
        "the cue that the model follows. Grey is the accuracy where the cues agree. Dots are seeds, "
        "whiskers ± σ, and the dashed line is chance.",
    ),
    "preference_without_dominant": (
        "Without the dominant cue",
        "The same test with the strongest cue left to vary at random. In real data that cue can still "
        "follow the label a little; the note under each row says how much.",
    ),
    "learning_curves": (
        "When is the choice made?",
        "Each cue's accuracy during training, on a subset of the test pictures. Lines are means over seeds, "
        "and bands reach from the lowest to the highest.",
    ),
    "counterexamples": (
        "What breaks the shortcut?",
        "A share of the training pictures is replaced by ones on which the cues disagree, labelled by the "
        "target cue (the thick line). The break-even lies between the last share tried at which another cue "
        "is on top and the first at which the target is. Bands reach from the lowest seed to the highest. "
        "Where the shares span more than a factor of ten, the axis is logarithmic but for its start at 0.",
    ),
    "balance": (
        "Opportunity beside choice",
        "Opportunity is how much each cue tells about the label, as normalised mutual information (NMI): in "
        "the data as it comes, where one cue may be the label and then has no bar, and on the diagonal, "
        "where a perfect cue scores 1. Choice is which cue the models took all the same, with seeds as dots "
        "and whiskers of ± σ. If the data has a split of its own, as it comes means its training rows.",
    ),
    "balance_factors": (
        "What else rides along?",
        "Mutual information adjusted for chance, from 0 (none) to 1 (one fixes the other), between the "
        "label and each factor, including those measured from the images. A dark cell in a column named "
        "diagonal is a shortcut on offer in training. The second map shows each pair of factors in the data "
        "as it comes. Nothing is scored against itself. Only the strongest factors and the first classes are "
        "drawn where there are too many for the width; the table has all.",
    ),
    "surface": (
        "Loss surfaces",
        "The diagonal loss around a solution biased to each cue, along two random directions, for the first "
        "repeat and on one logarithmic scale. A wider dark floor is a flatter solution. The flat radius is "
        "how far such a direction leads before the loss has risen by a set amount, as a median over "
        "directions: the title has its mean over repeats, and the dashed circle the first repeat's. Pink is "
        "off the scale.",
    ),
    "curvature": (
        "Curvature",
        "The mean rise of the loss at a distance ε from each solution, over ε². Higher is sharper. Bands are "
        "one standard error, thin lines single repeats, and rings each repeat's peak; a mark at the top is "
        "an overflow. At the left, the limit at small ε from the Hessian's trace, which leaves out a ReLU "
        "network's kinks.",
    ),
    "basin": (
        "Basins of attraction",
        "Each panel starts from a solution biased to one cue, moves a random distance, and trains on the "
        "diagonal again. On entry is when the run first solves the diagonal. The basin ends where that cue's "
        "thick line stops being the highest there, which a triangle marks for each repeat; one that points "
        "right means beyond the largest distance tried. A run that goes on to the end can drift toward "
        "another cue from any distance, so that reading does not measure the basin. Lines are means over "
        "repeats, in a band from the lowest to the highest, and a cross is a distance at which a run "
        "diverged.",
    ),
    "path": (
        "Paths between solutions",
        "A curve of low diagonal loss from the preferred cue's solution to the averted one's. The bias "
        "shifts where the accuracies cross; the later that is, the more of the path the preferred cue holds. "
        "The control joins two solutions of one cue, and should show no shift. The third panel has each "
        "repeat's diagonal loss on the curve and on the straight line, cut off at 0.0001 and 1000. The "
        "planes show three losses around the first repeat's curve, with each end marked as its cue and a "
        "star at the shift.",
    ),
    "complexity": (
        "Complexity of each cue",
        "Above, the size of the narrowest model that fitted a cue within the budget of epochs, against that "
        "cue's accuracy after diagonal training. It is an upper bound for this budget; an arrow means that "
        "even the widest model tried did not manage. Below left, each width's accuracy on unseen pictures: "
        "near chance, it only memorised. Below right, the loss that each solution had on its batches before "
        "it learned from them, summed. Lower is simpler, but the order can depend on where one stops.",
    ),
    "decodability": (
        "Unlearned, or only unused?",
        "The accuracy of a linear probe on the last hidden layer. Before training it is a forecast of the "
        "preference. After training it is what retraining only the last layer would recover. Used is what "
        "the model's own outputs score. Dots are seeds, and whiskers ± σ.",
    ),
    "pairing": (
        "Does the pairing of classes matter?",
        "The preference test again, with other classes meeting on the diagonal. Pairing 0 is the study's "
        "own. Marks are means, and whiskers reach from the lowest seed to the highest. Where the marks "
        "change places, the order of the cues depends on the pairing.",
    ),
    "leak": (
        "Control: a leaking test set",
        "A control that no other result uses. The same models are scored on diagonal test pictures, then "
        "with a share of those replaced by training pictures. Unless the study sets it, that is the share "
        "which the data's copies would cause if files were split one by one; for UTKFace, with the copies "
        "in crop_part1. A leak closes at most its own share of the gap to 100%, so what matters is "
        "whether that reaches the dashed line.",
    ),
    "schematic": (
        "The test",
        "In this example, colour, shape and size all give the label in training. A test picture on which "
        "they disagree shows which of them the model has learned.",
    ),
    "samples": (
        "Samples",
        "Pictures from each cell of two cues. The framed cells are the diagonal, on which both give one "
        "label.",
    ),
}
ORDER = tuple(_CAPTIONS)


def family(figure: str) -> str:
    return "samples" if figure.startswith("samples_") else figure


def caption(figure: str) -> tuple[str, str]:
    """The figure's title, and how to read it."""
    return _CAPTIONS[family(figure)]
