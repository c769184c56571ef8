"""The remedies. `targets` says what they aim at, `mending` tries each, and `choice` compares them."""
