"""This package draws diagrams.

A source makes a graph. The layout turns the graph into a page of draw.io cells. That page is then
saved as a draw.io file, or rendered as a picture.
"""
