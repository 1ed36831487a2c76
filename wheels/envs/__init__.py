"""Interpreters, venvs, installers and index settings."""
