"""Define the styles in which a release can be written, and choose one for a project."""

from tftool.release_notes.styles import keepachangelog, rst, tensorflow

STYLES = {"tensorflow": tensorflow.STYLE, "keepachangelog": keepachangelog.STYLE, "rst": rst.STYLE}
