"""Find, build, read and install distributions."""
