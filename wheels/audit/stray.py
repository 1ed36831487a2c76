"""Leftovers of editors and other tools, which get into a wheel or an sdist by accident."""

import re
from collections.abc import Callable, Iterable, Iterator

from tftool.checks import Finding

LEFTOVER = "it is no secret, but a leftover such as `*.orig`, `.DS_Store` or `.git/`"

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


def find_leftovers(
    paths: Iterable[str], is_left_out: Callable[[str], bool] = lambda _: False
) -> Iterator[Finding]:
    """Yield a finding for each leftover, and a single one for a folder such as `.git`."""
    found = ((path, _as_leftover(f"/{path}")) for path in paths)
    messages = dict(each for path, each in found if each and not is_left_out(path))
    for subject, message in messages.items():
        if not _TEST_DATA.search(subject):
            yield Finding(subject, message, facts={LEFTOVER: True}, hint=_DELETE_IT)


def _as_leftover(rooted: str) -> tuple[str, str] | None:
    """Return a subject and a message, if a file's path shows it to be a leftover."""
    name = rooted.rpartition("/")[2]
    # The plain searches spare nearly every file the slower pattern.
    if ("/." in rooted or "__MACOSX" in rooted) and (match := _TOOL_FOLDER.search(rooted)):
        message = f"The folder {match[1]} belongs to a tool on the build machine."
        return rooted[1 : match.end()], message
    if name.startswith(".#") or (name.startswith("#") and name.endswith("#")):
        origin = "an editor"
    elif name.startswith("._"):
        origin = "macOS"
    elif rooted.endswith(_LEFTOVER_ENDINGS) and not rooted.endswith(_DELIBERATE):
        origin = next(origin for end, origin in _LEFT_BY.items() if rooted.endswith(end))
    else:
        return None
    return rooted[1:], f"It was left by {origin}."
