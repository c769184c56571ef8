"""Running a model on pictures: its answers, slices and remedies."""
