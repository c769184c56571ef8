"""Where the bias shifts on a path of low loss between two solutions."""
