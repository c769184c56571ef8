"""Records of where results came from, the store, and the commands that trace and verify results."""
