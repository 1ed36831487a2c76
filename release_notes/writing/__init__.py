"""Putting new entries into a changelog, so that nothing is lost or written twice."""
