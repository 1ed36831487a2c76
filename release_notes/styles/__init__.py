"""Define the styles in which a release can be written, and choose one for a project."""
