"""Asking an installed wheel a question, and reading what happened."""
