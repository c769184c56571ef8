"""Which shortcuts the data offers."""
