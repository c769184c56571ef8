"""What `wcst compare` finds: how two studies differ in their settings and in their results."""
