"""The suite that every wheel gets."""
