"""A first look at the user's own data: its Balance, what it allows, and a study to start from."""
