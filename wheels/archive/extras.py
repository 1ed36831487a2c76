"""Whom an extra is for, and what it installs."""

import re

from packaging.requirements import Requirement

_FOR_DEVELOPERS = re.compile(
    r"(dev(el|elop|eloper|elopment|tools)?|test(s|ing)?|docs?|documentation|lint(ing|ers?)?"
    r"|typ(es?|ing|echeck|echecking)|bench(marks?|marking)?|cov(er|erage)?|ci|release|publish"
    r"|checks?|checking|qa|quality|style|mypy|pre-commit|maint(ainers?)?)(-.*)?"
    r"|.*-(dev|tests?|testing|docs?)"
)


def is_for_developers(extra: str) -> bool:
    """Return whether an extra is named for the project's own development."""
    return bool(_FOR_DEVELOPERS.fullmatch(extra))


def extras_in_marker(requirement: Requirement) -> list[str]:
    """Return the extras that a requirement is for, as they are spelt there."""
    return re.findall(r'extra == "([^"]*)"', str(requirement.marker))
