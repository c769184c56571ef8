"""The part of an audit that runs the model, and so needs torch."""
