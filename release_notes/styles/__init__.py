"""One module for each way of writing a release."""

from tftool.release_notes.styles import keepachangelog, rst, tensorflow

STYLES = {"tensorflow": tensorflow.STYLE, "keepachangelog": keepachangelog.STYLE, "rst": rst.STYLE}
