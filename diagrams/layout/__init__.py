"""This package positions the boxes and arrows of a graph, and makes a page of cells of them."""
