"""This package reads and writes draw.io files, and keeps the edits that people made in them."""
