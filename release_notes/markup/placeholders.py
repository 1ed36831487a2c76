"""Find what a template left for someone to fill in."""

import re

from tftool.release_notes.markup.convert import CODE, without_comments

# A single word in angle brackets, as in <TAB> or <T>, is often real text, so it does not match.
_PLACEHOLDER = re.compile(
    r"(?<![\w\\])<(?:(?i:insert|todo|tbd|fixme|placeholder)\b[^<>]{0,200}"
    r"|[A-Z]{2,}[ /][^<>a-z]{2,200})>"
    r"|^\\?\[(?i:(?:\w+ ){0,2}(?:descri(?:be|ption)|insert|summary of)\b)[^][]*\]$"
    r"|^\W*(?:TODO|TBD|FIXME|XXX)(?:\W*$|: .*)"
    r"|\b(?:YYYY|XXXX|20\d\d|20XX)-(?:MM|XX|xx|\?\?)-(?:DD|XX|xx|\?\?)(?=\)?$)"
)


def find_placeholder(text: str) -> str | None:
    """Return the first placeholder outside code and comments, such as `<INSERT TEXT>`."""
    prose = without_comments(CODE.sub("code", text))
    match = _PLACEHOLDER.search(prose)
    return match[0] if match else None
