"""Read a changelog, and add to it."""
