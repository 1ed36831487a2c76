"""The styles that `--style` names."""

from tftool.release_notes.model import Kind
from tftool.release_notes.styles.style import NotesStyle

TENSORFLOW = NotesStyle(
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
"""The style of TensorFlow's RELEASE.md."""

KEEPACHANGELOG = NotesStyle(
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
"""The style of Keep a Changelog. It has no section for breaks, so they go under "Changed"."""

RST = NotesStyle(
    syntax="rst",
    title=lambda notes: f"{notes.version} ({notes.date})" if notes.version else "Unreleased",
    sections={
        Kind.BREAKING: "Breaking changes",
        Kind.REMOVAL: "Removals",
        Kind.CAVEAT: "Known caveats",
        Kind.FEATURE: "Features",
        Kind.CHANGE: "Changes",
        Kind.BUGFIX: "Bug fixes",
        Kind.SECURITY: "Security",
        Kind.DEPRECATION: "Deprecations",
        Kind.DOC: "Documentation",
        Kind.MISC: "Miscellaneous",
        Kind.CONTRIBUTORS: "Contributors",
    },
    heading_marks=("=", "-", "~"),
    preamble="=========\nChangelog\n=========\n",
)
"""The style that Sphinx projects use, in reStructuredText."""

STYLES = {"tensorflow": TENSORFLOW, "keepachangelog": KEEPACHANGELOG, "rst": RST}
