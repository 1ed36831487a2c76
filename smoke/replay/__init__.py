"""Making the same calls on two releases, and finding where they behave differently."""
