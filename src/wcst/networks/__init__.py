"""Models, and the one loader, the one training loop and the one evaluator."""
