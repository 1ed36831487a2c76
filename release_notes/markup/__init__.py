"""The Markdown and reStructuredText inside an entry: its text, its links and its citations."""
