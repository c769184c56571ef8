"""Edits make the counterfactual images that the data lacks, and so show a shortcut that causes no mistake.

`kinds` lists them. `pairs` chooses the images, `examiner` counts the answers that flip, and `search` spends a
fixed number of forward passes on finding the strongest edit of each kind.
"""
