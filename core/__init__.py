"""Tells whoever releases a Python wheel whether it is safe to publish."""
