"""Projects that depend on the wheel: loading them, the names they use, and their tests."""
