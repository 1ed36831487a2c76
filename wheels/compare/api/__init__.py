"""Source to outline, outlines to a namespace, two namespaces to changes."""
