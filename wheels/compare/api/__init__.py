"""Reading the public API of two wheels from their source, and finding what differs."""
