"""The wheels of one release, taken together."""

from collections.abc import Callable, Iterator, Sequence

from packaging.utils import canonicalize_name

from tftool.checks import Finding
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.rule import release_rule


def _requirements(wheel: Wheel) -> set[str]:
    return {
        canonicalize_name(requirement.name) + str(requirement).removeprefix(requirement.name)
        for requirement in wheel.requirements
    }


_FIELDS: dict[str, Callable[[Wheel], set[str]]] = {
    "Requires-Dist": _requirements,
    "Requires-Python": lambda w: set(
        w.metadata.get("requires_python", "").replace(" ", "").split(",")
    ),
    "Provides-Extra": lambda wheel: set(wheel.extras),
}


@release_rule("audit.release")
def release(wheels: Sequence[Wheel]) -> Iterator[Finding]:
    """All wheels of one release have the same requirements, extras and `Requires-Python`.

    uv, Poetry and PDM read one wheel's metadata and apply it to all, so users of the other wheels
    get the wrong dependencies.

    Fix: Use environment markers instead of computing requirements on the build machine.
    """
    first, *others = wheels
    for field, read in _FIELDS.items():
        differences = [
            f"{value}: only in {has.path.name}, not in {lacks.path.name}"
            for other in others
            for has, lacks in ((first, other), (other, first))
            for value in sorted(read(has) - read(lacks) - {""})
        ]
        if differences:
            message = f"The wheels of {first.name} disagree on {field}."
            yield Finding(field, message, detail="\n".join(differences[:40]))
