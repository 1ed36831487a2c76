"""What the metadata promises: the Pythons, the bounds of the dependencies, and the extras."""
