"""The parts run together: stages, shards, and merging their reports."""
