"""Getting a release together with Pythons that can install it."""

from collections.abc import Callable, Sequence

from packaging.requirements import Requirement

from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.index.connect import connect_to_index
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.envs.pythons import Pythons
from tftool.wheels.projects.declared import declared_python
from tftool.wheels.targets import Release, Target, obtain


def obtain_for_pythons(
    target: Target, interpreters: Sequence[Interpreter], context: RunContext, **options: bool
) -> tuple[Release, Sequence[Interpreter]]:
    """Get a release as `obtain` does, and return it with the Pythons on which to test it.

    A Python that nobody asked for gives way to another one, if the release does not fit it.
    """
    default = interpreters[0]
    if default.request:
        return obtain(target, interpreters, context, **options), interpreters
    required = declared_python(target.path) if target.kind == "project" else ""
    if not default.satisfies(required):
        default = _other(default, lambda each: each.satisfies(required), context) or default
    release = obtain(target, [default], context, **options)
    if release.wheels_for(default) or not (other := _that_fits(release, default, context)):
        return release, [default]
    if not release.wheels_for(other):
        release = obtain(target, [other], context, **options)
    return release, [other]


def _that_fits(release: Release, default: Interpreter, context: RunContext) -> Interpreter | None:
    target, wheels = release.target, release.wheels
    if release.local_builds:  # the tags are those of the Python that built it
        required = wheels[0].metadata.get("requires_python", "") if wheels else ""
        if default.satisfies(required):
            return None
        return _other(default, lambda each: each.satisfies(required), context)
    platforms = {tag.platform for tag in default.tags}
    if any(tag.platform in platforms for wheel in wheels for tag in wheel.tags):
        return _other(default, lambda each: any(map(each.fits, wheels)), context)
    if wheels or not target.is_on_index:
        return None
    with connect_to_index(context.index) as client:
        wanted = Requirement(target.text)
        if client.best(wanted, default):
            return None
        return _other(default, lambda each: bool(client.best(wanted, each)), context)


def _other(
    default: Interpreter, fits: Callable[[Interpreter], bool], context: RunContext
) -> Interpreter | None:
    """Return the nearest Python that fits. One is fetched only if none of those here does."""
    for may_fetch in dict.fromkeys([False, context.config.claims.fetch_pythons]):
        pythons = Pythons(context.progress, may_fetch=may_fetch)
        for minor in sorted(pythons.minors, key=lambda m: (abs(m - default.version[1]), -m)):
            if fits(default.as_version(minor)) and (found := pythons.find(minor)) and fits(found):
                return found
    return None
