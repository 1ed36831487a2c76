"""The style that Sphinx projects use, in reStructuredText."""

from tftool.release_notes.model import Kind
from tftool.release_notes.styles.style import NotesStyle

STYLE = NotesStyle(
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
