"""What a model's answers show. It needs neither the model nor torch."""
