"""Reading `.bats` files without running them: their tests, and assertions that cannot fail."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from tftool import process
from tftool.checks import define
from tftool.errors import UsageError
from tftool.policy import ONLY_WARNS
from tftool.results import Result
from tftool.system.bash import find_bash

_ASSERTION = define(
    "smoke.assertion",
    """Every assertion in your `.bats` files can fail its test.

    bash ignores the status of `! command` unless it is the test's last line. Before bash 4.1, as
    on macOS, it also ignores that of `[[ ]]`. Such a line looks like a check and is none, so it
    gets a warning.

    Fix: Write `run ! command`, or add `|| false`.
    """,
    ONLY_WARNS,
)
_TEST = re.compile(r"\s*@test\s+(.*\S)\s+\{.*|.*?([^\s()]+)\s*\(?\)?\s+\{\s+#\s*@test\s*")
_TAGS = re.compile(r"\s*#\s*bats\s+(test|file)_tags=(.*)")
_HERE_DOCUMENT = re.compile(r"(?<!<)<<-?\s*['\"\\]?([A-Za-z_]\w*)")
_LONGEST_LINE = 2000


@dataclass(frozen=True)
class Test:
    """A test as it is declared, before it runs."""

    title: str
    tags: frozenset[str] = frozenset()
    escaped_title: str = ""
    """The title as the file has it, with its backslashes."""

    @property
    def filter_title(self) -> str:
        """The text that `--filter` is matched against."""
        return self.escaped_title or self.title


def read_lines(path: Path) -> list[str]:
    """Return the lines of a test file or a helper."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def declared_tests(path: Path) -> list[Test]:
    """Return the tests written out in a file. Only bats can know those that a loop generates."""
    tests, tags = [], {"file": "", "test": ""}
    for line in read_lines(path):
        if directive := _TAGS.fullmatch(line):
            tags[directive[1]] = directive[2]
        elif "@test" in line and len(line) < _LONGEST_LINE and (test := _TEST.fullmatch(line)):
            quoted = re.sub(r"^['\"]|['\"]$", "", test[1] or test[2])
            title = re.sub(r'\\([$`"\\])', r"\1", quoted)
            own_tags = frozenset(re.findall(r"[^\s,]+", ",".join(tags.values())))
            tests.append(Test(title, own_tags, escaped_title=quoted))
            tags["test"] = ""
    return tests


def assertions_that_cannot_fail(path: Path) -> Iterator[Result]:
    """Warn of each line that looks like an assertion and cannot fail its test."""
    commands = list(_commands(read_lines(path)))
    for (number, line), (_, following) in pairwise(commands):
        if (
            following.startswith("}")
            or line.endswith(" }")
            or re.search(r"\|\||&&|\\$", re.sub(r"\[\[.*\]\]", "", line))
        ):
            continue
        if line.startswith("! "):
            fix = _ASSERTION.fix
        elif line.startswith(("[[ ", "(( ")) and _has_old_bash():
            fix = "This bash is older than 4.1: add `|| false`."
        else:
            continue
        message = f"Line {number} can never fail its test."
        yield _ASSERTION.found(f"{path.name}: {line}", message, hint=fix)


def _commands(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield each command in the lines, with its line number. Here-documents are skipped."""
    terminator, continued = None, False
    for number, line in enumerate(map(str.strip, lines), 1):
        if terminator:
            terminator = None if line == terminator else terminator
        elif line and not line.startswith("#"):
            if not continued:
                body = re.sub(r"^@test .*?[\"'] \{", "", line[:_LONGEST_LINE])
                is_plain = not re.search(r"[\"'(]|\b(if|while|until)\b", body)
                parts = body.split(";") if is_plain else [body]
                yield from ((number, part.strip()) for part in parts if part.strip())
            continued = line.endswith(("\\", "&&", "||", "|"))
            here = _HERE_DOCUMENT.search(line)
            terminator = here[1] if here else None


@functools.cache
def _has_old_bash() -> bool:
    script = "(( BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 401 ))"
    return bool((bash := find_bash()) and process.run([bash, "-c", script], timeout=30).ok)
