"""The product beside a fair baseline. `make bench` runs them all."""
