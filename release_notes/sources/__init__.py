"""Read entries from their two sources: fragments and git."""
