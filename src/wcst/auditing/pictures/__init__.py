"""Running a model on pictures: its answers, slices, edits and remedies."""
