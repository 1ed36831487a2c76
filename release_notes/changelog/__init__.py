"""Reading a changelog, and adding to it."""
