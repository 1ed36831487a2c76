"""Giving a graph its places, as a page of cells."""
