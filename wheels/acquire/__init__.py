"""Building and downloading distributions."""
