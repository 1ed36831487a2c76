"""What is at the root of each finding, so that a report shows one fault once."""

import re
from dataclasses import replace

from packaging.utils import canonicalize_name

from tftool.known_packages import likely_modules
from tftool.outcome import Outcome
from tftool.results import Result, Status
from tftool.smoke.checks import LOADING_CHECKS
from tftool.smoke.places import with_places
from tftool.smoke.probes.blame import extras_for_users
from tftool.smoke.probes.causes import missing_module, missing_name
from tftool.wheels.archive.modules import parents
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.targets import Release

# The subject of these checks is the module, the name or the file that is missing.
_OF_WHAT_IS_MISSING = (
    *("claims.stdlib", "claims.undeclared", "smoke.source"),
    *("diff.removed", "diff.data-file"),
)
_ERROR = re.compile(r"\b\w*(?:Error|Exception): (?:(?!\. |\.$).){1,100}")
_MISSING_FILE = re.compile(r"No such file or directory: '(?:.*site-packages/)?([^']+)'")
_UNDEFINED_NAME = re.compile(r"name ['`](\w+)['`] is not defined")


def explain_findings(outcome: Outcome, release: Release) -> Outcome:
    """Give each finding its place and its cause, and name an extra that has what it lacks."""
    wheels = {wheel.path.name: wheel for wheel in release.wheels}

    def explained(result: Result) -> Result:
        if result.status not in (Status.FAIL, Status.WARN):
            return result
        result = replace(result, cause=_cause_of(result))
        if result.id in LOADING_CHECKS and (wheel := wheels.get(result.artifact or "")):
            return replace(result, hint=_hint_for_missing_package(result, wheel) or result.hint)
        return result

    return replace(outcome, results=tuple(map(explained, with_places(outcome, release).results)))


def hint_of_extra(evidence: str, extra: str) -> str:
    """Return the hint for code that needs what only an extra installs."""
    remedy = "If all users need that, require it without the extra."
    return f"{evidence}. {remedy} If they choose it themselves, pass --extra {extra}."


def _cause_of(result: Result) -> str:
    """Name what is missing, or else the error and the line that raises it."""
    if result.id in _OF_WHAT_IS_MISSING:
        return f"{result.subject} is missing"
    if len({each.partition(": ")[2] for each in result.parts}) > 1:
        return ""  # it has several, and its message gives only the first
    now = result.message.rpartition(", and now ")[2]  # the replay also tells what was before
    if missing := missing_name(now):
        return f"{'.'.join(filter(None, missing))} is missing"
    if file := _MISSING_FILE.search(now):
        return f"{file[1]} is missing"
    if result.file and (name := _UNDEFINED_NAME.search(now)):
        return f"{name[1]} is not defined in {result.file}"
    if result.line and re.search(r"\b(Syntax|Indentation)Error", now):
        return f"SyntaxError at {result.file}:{result.line}"
    # A test's own line is no shared place: the previous release's test has another.
    is_in_a_test = result.file.endswith(result.subject.partition("::")[0])
    if result.line and not is_in_a_test and (error := _ERROR.search(now)):
        return f"{error[0]} at {result.file}:{result.line}"
    return result.cause


def _hint_for_missing_package(result: Result, wheel: Wheel) -> str:
    module = missing_module(result.message).lower()
    for each in wheel.requirements if module else ():
        has_it = {*parents(module), module} & set(likely_modules(canonicalize_name(each.name)))
        for extra in extras_for_users(wheel) if has_it else ():
            if re.search(rf'extra == "{re.escape(canonicalize_name(extra))}"', str(each.marker)):
                return hint_of_extra(f"The extra {extra} installs {each.name}", extra)
    return ""
