"""The gate's stages: one module for each, and the table that lists them."""
