"""This package writes a diagram as Mermaid text, DOT text, SVG or PNG."""
