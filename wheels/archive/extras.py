"""Whom an extra is for, and what it installs."""

import re

from packaging.utils import canonicalize_name

from tftool.wheels.archive.wheel import Wheel

_FOR_DEVELOPERS = re.compile(
    r"(dev(el|elop|eloper|elopment|tools)?|test(s|ing)?|docs?|documentation|lint(ing|ers?)?"
    r"|typ(es?|ing|echeck|echecking)|bench(marks?|marking)?|cov(er|erage)?|ci|release|publish"
    r"|checks?|checking|qa|quality|style|mypy|pre-commit|maint(ainers?)?)(-.*)?"
    r"|.*-(dev|tests?|testing|docs?)"
)
_EXTRA_IN_MARKER = re.compile(r"extra == \"([^\"]*)\"")


def is_for_developers(extra: str) -> bool:
    """Return whether an extra is named for the project's own development."""
    return bool(_FOR_DEVELOPERS.fullmatch(extra))


def packages_of_extra(wheel: Wheel, extra: str) -> set[str]:
    """Return the projects that an extra adds on any platform, with any extras of theirs."""
    return {
        " ".join([canonicalize_name(each.name), *sorted(each.extras)])
        for each in wheel.requirements
        if any(canonicalize_name(n) == extra for n in _EXTRA_IN_MARKER.findall(str(each.marker)))
    }


def packages_without_extras(wheel: Wheel) -> set[str]:
    """Return the projects that every user of the wheel gets, in the same form."""
    return {
        " ".join([canonicalize_name(each.name), *sorted(each.extras)])
        for each in wheel.requirements
        if not each.marker
    }
