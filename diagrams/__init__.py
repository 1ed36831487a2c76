"""Sources to one graph model, that to a layout, that to a draw.io file, and that to a picture."""
