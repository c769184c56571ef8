"""How flat the loss is around each solution."""
