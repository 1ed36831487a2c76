"""Matching the release notes to the breaks that they may announce."""
