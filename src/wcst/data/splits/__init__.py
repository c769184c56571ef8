"""The diagonal, full and test parts of WCST-ML."""
