"""The kinds of file that a diagram is written as."""
