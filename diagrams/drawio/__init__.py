"""draw.io files: their cells, reading and writing them, and keeping what people changed."""
