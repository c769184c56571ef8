"""A control: how much a leak of training pictures into the test set could explain."""
