"""This package has one module for each thing that a diagram can be made from."""
