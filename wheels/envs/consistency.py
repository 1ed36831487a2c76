"""Whether what is installed satisfies the wheel. Unlike `pip check`, this follows extras."""

from collections.abc import Iterator, Sequence

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tftool.checks import define
from tftool.policy import WARN
from tftool.results import Result
from tftool.text import plural
from tftool.wheels.envs.venv import Venv

_NO_SUCH_EXTRA = "a requirement names an extra that its package does not have"
_OF_A_DEPENDENCY = "a dependency has a malformed requirement, so that pip takes another release"
_DEPENDENCIES = define(
    "install.dependencies",
    """What was installed satisfies the wheel's requirements, and those of its dependencies.

    An installer can finish and still leave a requirement unmet. Unlike `pip check`, this check
    follows extras.

    Fix: Correct the requirement that the message names.
    """,
    {_NO_SUCH_EXTRA: WARN, _OF_A_DEPENDENCY: WARN},
)


def check_dependencies(venv: Venv, name: str, extras: Sequence[str]) -> list[Result]:
    """Check that the venv meets every requirement of the distribution `name`."""
    problems = list(dict.fromkeys(_problems(venv, name, extras)))
    others = [d for d in venv.distributions.values() if d.name != name]
    pins = "\n".join(f"{other.name}=={other.metadata.get('version')}" for other in others)
    message = f"Consistent with {plural(len(others), 'other package')}."
    return problems or [_DEPENDENCIES.passed(name, message, detail=pins)]


def required_by(venv: Venv, name: str, extras: Sequence[str] = ()) -> set[str]:
    """Return the names of all that an installed distribution requires, directly or not."""
    found = (requirement for _, requirement in _requirements(venv, name, extras))
    return {canonicalize_name(each.name) for each in found if isinstance(each, Requirement)}


def _problems(venv: Venv, root: str, root_extras: Sequence[str]) -> Iterator[Result]:
    for name, requirement in _requirements(venv, root, root_extras):
        if isinstance(requirement, Requirement):
            yield from _unmet(venv, name, requirement)
            continue
        message = f"{name} has a requirement that uv accepts and pip refuses: {requirement}"
        hint = "Write it as PEP 508 specifies."
        yield _DEPENDENCIES.found(requirement, message, {_OF_A_DEPENDENCY: name != root}, hint=hint)


def _requirements(
    venv: Venv, root: str, root_extras: Sequence[str]
) -> Iterator[tuple[str, Requirement | str]]:
    """Yield each requirement that applies, after its requirer. A malformed one stays text."""
    pending, seen = [(root, frozenset(root_extras))], set()
    while pending:
        name, extras = entry = pending.pop()
        if entry in seen or name not in venv.distributions:
            continue
        seen.add(entry)
        for text in venv.distributions[name].metadata.get("requires_dist", []):
            try:
                requirement = Requirement(text)
            except InvalidRequirement:
                yield name, text
                continue
            if venv.interpreter.needs(requirement, extras):
                yield name, requirement
                pending.append((canonicalize_name(requirement.name), frozenset(requirement.extras)))


def _unmet(venv: Venv, requirer: str, requirement: Requirement) -> Iterator[Result]:
    name = canonicalize_name(requirement.name)
    needs = f"{requirer} requires {requirement}"
    if name not in venv.distributions:
        yield _DEPENDENCIES.found(name, f"{needs}, which is not installed.")
        return
    metadata = venv.distributions[name].metadata
    version = metadata.get("version", "")
    if not requirement.specifier.contains(version, prereleases=True):
        yield _DEPENDENCIES.found(name, f"{needs}, but {version} is installed.")
    provided = set(map(canonicalize_name, metadata.get("provides_extra", [])))
    for extra in sorted(set(map(canonicalize_name, requirement.extras)) - provided):
        message = f"{needs}, but {name} {version} has no such extra."
        hint = "Correct or drop the extra."
        yield _DEPENDENCIES.found(f"{name}[{extra}]", message, {_NO_SUCH_EXTRA: True}, hint=hint)
