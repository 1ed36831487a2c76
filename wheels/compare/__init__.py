"""What changed for users between two releases, read from the wheels without running them."""
