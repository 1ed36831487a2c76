"""The wheels that an installer would put beside a wheel, on any platform.

Only their lists of members and their metadata are fetched. Nothing is installed or built.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from packaging.requirements import Requirement
from packaging.tags import Tag
from packaging.utils import canonicalize_name, parse_wheel_filename

from tftool.errors import TftoolError
from tftool.results import CheckFailedError
from tftool.tasks import Memo, in_parallel
from tftool.wheels.archive.modules import is_within
from tftool.wheels.archive.tags import is_stable_abi, python_version
from tftool.wheels.archive.wheel import ZIP_ERRORS, Wheel
from tftool.wheels.audit.hosts import COMMON_HOSTS, Host, pythons_of, requirements_on_any
from tftool.wheels.envs.index.connect import connect_to_index
from tftool.wheels.envs.index.settings import Index
from tftool.wheels.envs.interpreters import admits_python

if TYPE_CHECKING:
    from tftool.wheels.envs.index.client import IndexClient

_WORKERS = 8


@dataclass
class Required:
    """What is known so far of a wheel's requirements, and of theirs in turn."""

    wheels: list[Wheel] = field(default_factory=list)
    unread: list[Requirement] = field(default_factory=list)
    """The requirements for which no wheel could be read."""


class RequiredWheels(ExitStack):
    """Reads requirements from the wheels at hand, or else from an index."""

    def __init__(self, index: Index | None = None, at_hand: Sequence[Wheel] = ()) -> None:
        super().__init__()
        self._index, self._at_hand = index, at_hand
        self._client: Memo[None, IndexClient] = Memo()
        self._fetched = Memo[str, Wheel]()

    def walk(self, wheel: Wheel, host: Host, extras: Sequence[str]) -> Iterator[Required]:
        """Yield what is known after each level of requirements, so that a caller can stop early."""
        pythons = pythons_of(wheel)
        known, seen = Required(), set[Requirement]()
        level = requirements_on_any(wheel, host, pythons, extras)
        while wanted := sorted(level - seen, key=str):
            seen, level = seen | level, set()
            found = in_parallel(partial(self._newest, host, pythons), wanted, _WORKERS)
            for requirement, each in zip(wanted, found, strict=True):
                if each is None:
                    known.unread.append(requirement)
                    continue
                # A looser requirement further down does not bring in another version.
                earlier = (w for w in known.wheels if w.name == each.name)
                chosen = next((w for w in earlier if w.version in requirement.specifier), each)
                if chosen.name != wheel.name and chosen not in known.wheels:
                    known.wheels.append(chosen)
                level |= requirements_on_any(chosen, host, pythons, requirement.extras)
            yield known

    def have_module(
        self, wheel: Wheel, module: str, extras: Sequence[str] = (), hosts: Sequence[Host] = ()
    ) -> bool | None:
        """Return whether a requirement installs a module, or None if one could not be read."""
        known, has_unread = Required(), False
        for host in hosts or COMMON_HOSTS:
            for known in self.walk(wheel, host, extras):
                if any(is_within(name, module) for each in known.wheels for name in each.modules):
                    return True
            has_unread = has_unread or bool(known.unread)
        return None if has_unread else False

    def of_other_systems(self, wheel: Wheel) -> Iterator[Wheel]:
        """Yield the wheels that the same release has for the common systems."""
        itself, pythons = Requirement(f"{wheel.name}=={wheel.version}"), pythons_of(wheel)
        return filter(None, (self._newest(host, pythons, itself) for host in COMMON_HOSTS))

    def _newest(
        self, host: Host, pythons: Sequence[tuple[int, ...]], requirement: Requirement
    ) -> Wheel | None:
        def fits(tags: Iterable[Tag]) -> bool:
            return any(host.takes(t.platform) and _is_for(t, p) for t in tags for p in pythons)

        for each in self._at_hand:
            is_wanted = each.name == canonicalize_name(requirement.name) and fits(each.tags)
            if is_wanted and requirement.specifier.contains(each.version, prereleases=True):
                return each
        if requirement.url or not (index := self._index):
            return None
        try:
            client = self._client.get(None, lambda: self.enter_context(connect_to_index(index)))
            files = [
                file
                for file in client.matching(requirement)
                if file.link.is_wheel and fits(parse_wheel_filename(file.name)[3])
                if any(
                    admits_python(file.link.requires_python or "", f"3.{p[-1]}.99") for p in pythons
                )
            ]
            # This keeps a pre-release only if it is asked for or there is nothing else.
            for newest in requirement.specifier.filter(files, key=lambda file: file.version):
                return self._fetched.get(newest.name, partial(client.peek, newest))
        except (CheckFailedError, *ZIP_ERRORS):
            pass
        except TftoolError:
            self._index = None  # so as not to wait for it once for each requirement
        return None


def _is_for(tag: Tag, python: tuple[int, ...]) -> bool:
    if is_stable_abi(tag) or tag.interpreter.startswith("py"):
        return (3,) <= python_version(tag) <= python
    return python_version(tag) == python
