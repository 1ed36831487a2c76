"""The style of Keep a Changelog. It has no section for breaks, so they go under "Changed"."""

from tftool.release_notes.model import Kind
from tftool.release_notes.styles.style import NotesStyle

STYLE = NotesStyle(
    syntax="md",
    title=lambda notes: f"[{notes.version}] - {notes.date}" if notes.version else "[Unreleased]",
    sections={
        Kind.FEATURE: "Added",
        **dict.fromkeys([Kind.BREAKING, Kind.CHANGE, Kind.CAVEAT, Kind.DOC, Kind.MISC], "Changed"),
        Kind.DEPRECATION: "Deprecated",
        Kind.REMOVAL: "Removed",
        Kind.BUGFIX: "Fixed",
        Kind.SECURITY: "Security",
        Kind.CONTRIBUTORS: "Contributors",
    },
    heading_marks=("##", "###", "####"),
    preamble="# Changelog\n",
)
