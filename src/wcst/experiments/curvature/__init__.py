"""How sharply the loss rises around each solution."""
