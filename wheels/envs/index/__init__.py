"""The package index: the user's settings for it, and a client that follows them."""
