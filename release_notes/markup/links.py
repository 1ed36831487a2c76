"""Turn issue numbers, commits and vulnerability ids into links."""

import re
from dataclasses import dataclass

from tftool.release_notes.markup.convert import CODE_OR_LINK
from tftool.release_notes.markup.named_links import link
from tftool.release_notes.model import Syntax
from tftool.release_notes.towncrier_settings import fill_in

_REFERENCE = (
    r"(?<![\w&/#\\\[-])(?:#(?P<issue>\d{1,9})|(?P<cve>CVE-\d{4}-\d{4,8})"
    r"|(?P<ghsa>GHSA(?:-\w{4}){3})|(?P<commit>[0-9a-f]{40}))(?![\w\]])"
)
_URL = r"https?://\S+"
# Code, links and URLs are matched too, so that a reference inside one is passed over.
_IN_TEXT = {
    "md": re.compile(f"{CODE_OR_LINK.pattern}|{_URL}|{_REFERENCE}", re.MULTILINE),
    "rst": re.compile(rf"::.*\n\n(?:[ \t].*\n?|\n)+|``[^`]+``|`[^`]+`|{_URL}|{_REFERENCE}"),
}
_REMOTE = re.compile(
    r"(?:(?:git\+)?(?P<scheme>https?|ssh|git)://(?:[^/]*@)?|[\w.-]+@)(?P<host>[\w.-]+)"
    r"(?P<port>:\d+(?=/))?[:/](?P<path>[\w./~-]+/[\w.-]+?)(?:\.git)?/?"
)
_PAGE_IN_REPOSITORY = re.compile(r"/(?:-|issues|tree|blob|releases)(?:/|$)")


@dataclass(frozen=True)
class Links:
    """Writes a project's links in Markdown or reStructuredText."""

    syntax: Syntax
    repository: str = ""
    """The repository's web address, on GitHub, GitLab or a forge with the same paths."""
    issue_url: str = ""
    """The address of an issue in another tracker, with `{issue}` in place of its id."""
    issue_format: str = ""
    """towncrier's setting of that name, which gives the whole markup for an issue."""
    usual_form: str = ""
    """The same for a numbered issue, as the changelog writes it. Both settings win over it."""

    @property
    def issue_format_is_definition(self) -> bool:
        """Tell whether `issue_format` defines a reference link, as `[#{issue}]: URL` does."""
        return "]: " in (self.issue_format or self.usual_form)

    def issue(self, issue: str) -> str:
        """Return the markup for an issue, which is a link if its address is known."""
        if self.issue_format:
            return fill_in("issue_format", self.issue_format, issue=issue)
        if self.issue_url:
            label = f"#{issue}" if issue.isdigit() else issue
            return link(label, self.issue_url.replace("{issue}", issue), self.syntax)
        if not issue.isdigit():
            return self.link_references(issue)  # it may be a CVE id
        if self.usual_form:
            return self.usual_form.format(issue=issue)
        return self._repository_link(f"#{issue}", f"issues/{issue}")

    def commit(self, commit: str) -> str:
        """Return a commit's short hash, which is a link if the repository's address is known."""
        return self._repository_link(commit[:7], f"commit/{commit}")

    def link_references(self, text: str) -> str:
        """Return the text with each reference as a link. Code and existing links are left alone."""
        return _IN_TEXT[self.syntax].sub(self._link_reference, text)

    def _link_reference(self, match: re.Match[str]) -> str:
        text = match[0]
        if match["issue"] and not self.issue_format_is_definition:
            return self.issue(match["issue"])
        if match["cve"]:
            return link(text, f"https://www.cve.org/CVERecord?id={text}", self.syntax)
        if match["ghsa"]:
            return link(text, f"https://github.com/advisories/{text}", self.syntax)
        if match["commit"] and self.repository:
            return self.commit(text)
        return text

    def _repository_link(self, label: str, path: str) -> str:
        if not self.repository:
            return label
        return link(label, f"{self.repository}/{path}", self.syntax)


def web_address(remote: str) -> str:
    """Return the repository's web address for a git remote or a project URL, without any login.

    The result is empty for a remote that has no web address, such as a local path.
    """
    match = _REMOTE.fullmatch(remote.strip())
    if not match:
        return ""
    if match["scheme"] in ("http", "https"):
        origin = f"{match['scheme']}://{match['host']}{match['port'] or ''}"
    else:
        origin = f"https://{match['host']}"  # an SSH port is not the web server's
    repository_path = _PAGE_IN_REPOSITORY.split(match["path"])[0]
    return f"{origin}/{repository_path}"
