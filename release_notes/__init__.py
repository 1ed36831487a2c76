"""Compile fragments and commits into release notes, and read and write changelogs."""
