"""The style of TensorFlow's RELEASE.md."""

from tftool.release_notes.model import Kind
from tftool.release_notes.styles.style import NotesStyle

STYLE = NotesStyle(
    syntax="md",
    title=lambda notes: f"Release {notes.version}" if notes.version else "Unreleased",
    sections={
        **dict.fromkeys([Kind.BREAKING, Kind.REMOVAL], "Breaking Changes"),
        Kind.CAVEAT: "Known Caveats",
        Kind.FEATURE: "Major Features and Improvements",
        **dict.fromkeys(
            [Kind.BUGFIX, Kind.CHANGE, Kind.DOC, Kind.MISC], "Bug Fixes and Other Changes"
        ),
        Kind.SECURITY: "Security",
        Kind.DEPRECATION: "Deprecations",
        Kind.CONTRIBUTORS: "Thanks to our Contributors",
    },
    heading_marks=("#", "##", "###"),
    bullet="*   ",
)
