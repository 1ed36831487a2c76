"""Wheels, indexes and runs of the real command, for the tests."""
