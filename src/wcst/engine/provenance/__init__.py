"""Records of where results came from, and the tools that audit them."""
