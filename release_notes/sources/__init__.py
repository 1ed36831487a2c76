"""Where entries come from: fragments and git."""
