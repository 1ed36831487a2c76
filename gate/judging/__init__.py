"""Deciding which findings block: the weighing of breaks, and the baseline."""
