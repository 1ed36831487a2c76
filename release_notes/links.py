"""Issue numbers, commits and vulnerability ids as links."""

import re
from dataclasses import dataclass

from tftool.release_notes.markup import CODE_OR_LINK, link
from tftool.release_notes.model import Syntax

_REFERENCE = (
    r"(?<![\w&/#\\\[-])(?:#(?P<issue>\d{1,9})|(?P<cve>CVE-\d{4}-\d{4,8})"
    r"|(?P<ghsa>GHSA(?:-\w{4}){3})|(?P<commit>[0-9a-f]{40}))(?![\w\]])"
)
_MAY_REFER = re.compile(r"[0-9G]")  # only a GHSA id may lack a digit
_URL = r"https?://\S+"
_IN_TEXT = {
    "md": re.compile(f"{CODE_OR_LINK.pattern}|{_URL}|{_REFERENCE}", re.MULTILINE),
    "rst": re.compile(rf"::.*\n\n(?:[ \t].*\n?|\n)+|``[^`]+``|`[^`]+`|{_URL}|{_REFERENCE}"),
}


@dataclass(frozen=True)
class Links:
    syntax: Syntax
    repository: str = ""
    """Its web address, on GitHub, GitLab or a forge with the same paths."""
    issue_url: str = ""
    issue_format: str = ""
    """towncrier's, which is the whole markup."""

    def issue(self, issue: str) -> str:
        if self.issue_format:
            return self.issue_format.replace("{issue}", issue)
        if self.issue_url:
            url = self.issue_url.replace("{issue}", issue)
            return link("#" * issue.isdigit() + issue, url, self.syntax)
        if not issue.isdigit():
            return self.in_text(issue)
        return self._in_repository(f"#{issue}", f"issues/{issue}")

    def commit(self, commit: str) -> str:
        return self._in_repository(commit[:7], f"commit/{commit}")

    def in_text(self, text: str) -> str:
        """Code and links are left alone."""
        return _IN_TEXT[self.syntax].sub(self._link, text) if _MAY_REFER.search(text) else text

    def _link(self, match: re.Match[str]) -> str:
        if match["issue"] and "]: " not in self.issue_format:
            return self.issue(match["issue"])
        if match["cve"]:
            return link(match[0], f"https://www.cve.org/CVERecord?id={match[0]}", self.syntax)
        if match["ghsa"]:
            return link(match[0], f"https://github.com/advisories/{match[0]}", self.syntax)
        return self.commit(match[0]) if match["commit"] and self.repository else match[0]

    def _in_repository(self, label: str, path: str) -> str:
        return link(label, f"{self.repository}/{path}", self.syntax) if self.repository else label


def web_address(remote: str) -> str:
    """That of a git remote or a project URL, without any login; empty if it has none."""
    match = re.fullmatch(
        r"(?:(?:git\+)?(?P<scheme>https?|ssh|git)://(?:[^/]*@)?|[\w.-]+@)(?P<host>[\w.-]+)"
        r"(?P<port>:\d+(?=/))?[:/](?P<path>[\w./~-]+/[\w.-]+?)(?:\.git)?/?",
        remote.strip(),
    )
    if not match:
        return ""
    is_web = (match["scheme"] or "").startswith("http")
    origin = (
        f"{match['scheme']}://{match['host']}{match['port'] or ''}"
        if is_web
        else f"https://{match['host']}"
    )
    return f"{origin}/{re.split(r'/(?:-|issues|tree|blob|releases)(?:/|$)', match['path'])[0]}"
