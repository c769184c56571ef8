"""What every figure, table and page shares."""
