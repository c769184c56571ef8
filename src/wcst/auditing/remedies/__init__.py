"""Remedies: `targets` says what they aim at, `fitting` makes them, and `choice` compares them."""
