"""Dividing the work among machines, and checking that their reports cover the release."""
