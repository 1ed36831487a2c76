"""Leftovers of editors and other tools, which get into a wheel or an sdist by accident."""

import re

from tftool.checks import Finding
from tftool.results import Status

_DELETE_IT = "Delete it or exclude it from the build, and build again from a clean tree."

_TEST_DATA = re.compile(r"(?i)(^|/)_*(tests?|testing|test[_-]?\w*data|fixtures|examples?|docs?)/")
_TOOL_FOLDER = re.compile(
    r"/(\.(git|hg|svn|idea|tox|nox|venv|(mypy|pytest|ruff)_cache|ipynb_checkpoints)|__MACOSX)/"
)
_LEFT_BY = {
    **dict.fromkeys([".orig", ".rej"], "a merge or a patch"),
    **dict.fromkeys(["~", ".bak", ".swp", ".swo"], "an editor"),
    **dict.fromkeys(["/.DS_Store", "/Thumbs.db", "/desktop.ini"], "a file manager"),
    **dict.fromkeys(["/.coverage", "/nohup.out"], "a run on the build machine"),
    **dict.fromkeys(["/.bash_history", "/.zsh_history", "/.python_history"], "a shell"),
}
_LEFTOVER_ENDINGS = tuple(_LEFT_BY)
# Cargo writes this into every crate that it packs, and checks it in a vendored one.
# uv's build backend does the like.
_DELIBERATE = ("/Cargo.toml.orig", "/pyproject.toml.orig")


def find_leftover(path: str) -> Finding | None:
    """Return a finding if a file's path shows it to be a leftover.

    The files in a folder such as `.git` all give the same finding, so drop the repeats.
    """
    rooted = f"/{path}"
    # The plain searches spare nearly every file the slower pattern.
    finding = _tool_folder(rooted) if "/." in rooted or "__MACOSX" in rooted else None
    finding = finding or _leftover(rooted)
    return None if finding and _TEST_DATA.search(finding.subject) else finding


def _tool_folder(rooted: str) -> Finding | None:
    if not (match := _TOOL_FOLDER.search(rooted)):
        return None
    message = f"The folder {match[1]} belongs to a tool on the build machine."
    return Finding(rooted[1 : match.end()], message, Status.WARN, hint=_DELETE_IT)


def _leftover(rooted: str) -> Finding | None:
    name = rooted.rpartition("/")[2]
    if name.startswith(".#") or (name.startswith("#") and name.endswith("#")):
        origin = "an editor"
    elif name.startswith("._"):
        origin = "macOS"
    elif rooted.endswith(_LEFTOVER_ENDINGS) and not rooted.endswith(_DELIBERATE):
        origin = next(origin for end, origin in _LEFT_BY.items() if rooted.endswith(end))
    else:
        return None
    return Finding(rooted[1:], f"It was left by {origin}.", Status.WARN, hint=_DELETE_IT)
