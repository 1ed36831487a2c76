"""This package draws a page of cells as draw.io would, without a browser."""
