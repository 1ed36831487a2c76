"""Several projects that are released together."""
