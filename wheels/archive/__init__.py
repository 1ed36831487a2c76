"""A wheel as a file: its members, metadata, tags and entry points."""
