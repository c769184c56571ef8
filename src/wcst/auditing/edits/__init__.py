"""Edits make the pictures that the data lacks, and so show a shortcut on which the model makes no mistake.

`kinds` has a class for each edit, `pairs` chooses the pictures, and `examiner` counts the answers that flip.
`search` spends a fixed number of forward passes on finding the strongest edit of each kind.
"""
