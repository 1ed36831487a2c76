"""Which tests `--tags` and `--filter` choose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tftool import process
from tftool.errors import UsageError
from tftool.smoke.bats.source import Test
from tftool.system.bash import find_bash

# Bash judges the pattern, as it does for bats, so that one dialect holds for every suite.
_MATCH = """
pattern=$1; shift
[[ '' =~ $pattern ]]; [ $? != 2 ] || exit 2
for title; do if [[ $title =~ $pattern ]]; then printf y; else printf n; fi; done
"""


@dataclass(frozen=True)
class Selection:
    """The values of `--tags` and `--filter`. Making one refuses a malformed value."""

    tags: tuple[str, ...] = ()
    """Alternatives, each a list such as `core,!gpu` of which all must hold."""
    pattern: str | None = None

    def __post_init__(self) -> None:
        for tags in self.tags:
            if not all(re.fullmatch(r"!?\s*[\w:-]+", tag) for tag in _split(tags)):
                raise UsageError(f"{tags!r} is not a list of tags.", "For example: core,!gpu")
        self._matches([])

    @property
    def bats_flags(self) -> list[str]:
        flags = [word for tags in self.tags for word in ("--filter-tags", tags)]
        # In brackets, since bats takes any argument with a leading dash for its own flags.
        return [*flags, "--filter", f"({self.pattern})"] if self.pattern else flags

    def choose(self, tests: Sequence[Test], *, is_built_in: bool) -> list[Test]:
        """Return the tests to run. A built-in one tagged `slow` is chosen only by that tag."""
        tagged = [
            test
            for test in tests
            if (not self.tags and not (is_built_in and "slow" in test.tags))
            or any(_allows(_split(tags), test, is_built_in=is_built_in) for tags in self.tags)
        ]
        return [test for test, hit in zip(tagged, self._matches(tagged), strict=True) if hit]

    def _matches(self, tests: Sequence[Test]) -> list[bool]:
        if not self.pattern:
            return [True] * len(tests)
        titles = [test.filter_title.replace("\0", "") for test in tests]
        if not (bash := find_bash()):
            return self._matches_without_bash(titles)
        done = process.run([bash, "-c", _MATCH, "-", self.pattern, *titles], timeout=60)
        if not done.ok:
            raise self._malformed()
        return [answer == "y" for answer in done.output[len(done.output) - len(tests) :]]

    def _matches_without_bash(self, titles: list[str]) -> list[bool]:
        """No `.bats` file runs then, so Python's dialect is the only one."""
        try:
            return [*map(bool, map(re.compile(self.pattern or "").search, titles))]
        except re.error as error:
            raise self._malformed() from error

    def _malformed(self) -> UsageError:
        return UsageError(f"--filter {self.pattern!r} is not an extended regular expression.")


def _split(tags: str) -> list[str]:
    return [tag.strip() for tag in tags.split(",")] if tags else []


def _allows(wanted: list[str], test: Test, *, is_built_in: bool) -> bool:
    if not wanted:
        return not test.tags
    if is_built_in and "slow" in test.tags and "slow" not in wanted:
        return False
    return all((tag.lstrip("! ") in test.tags) != tag.startswith("!") for tag in wanted)
