"""What another package needs in order to add an audit rule. See docs/plug-ins.md."""

import copy
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import wraps

from packaging.metadata import RawMetadata
from packaging.version import Version

from tftool.checks import Finding, is_own_prefix
from tftool.errors import MachineError
from tftool.results import Status
from tftool.wheels.audit.rule import plug_in_rule
from tftool.wheels.audit.scan import Scan

__all__ = ["Finding", "ScanView", "WheelView", "audit_rule"]


@dataclass(frozen=True, kw_only=True)
class WheelView:
    """The wheel that is being audited."""

    name: str
    version: Version
    filename: str
    metadata: RawMetadata
    installed_paths: tuple[str, ...]
    """The path of each file that goes into site-packages."""


@dataclass(frozen=True, kw_only=True)
class ScanView:
    """What a rule is given. Each function takes one of the wheel's `installed_paths`."""

    wheel: WheelView
    read: Callable[[str], bytes | None]
    """Returns a file's content, or None if it is damaged or too large to read whole."""
    source: Callable[[str], str]
    """Returns the text of a Python file."""
    is_left_out: Callable[[str], bool]
    """Returns whether a file belongs to the tests, the examples or the like."""


_one_at_a_time = threading.Lock()
_Find = Callable[[ScanView], Iterable[Finding]]


def audit_rule(id: str) -> Callable[[_Find], _Find]:
    """Make a function an audit rule. Its docstring explains it, in three or more paragraphs."""
    if not isinstance(id, str):
        raise TypeError('Give the rule an id, as in @audit_rule("acme.logs").')
    if not re.fullmatch(r"[a-z0-9_-]+(\.[a-z0-9_-]+)+", id) or is_own_prefix(id.partition(".")[0]):
        raise ValueError(f"The id {id!r} must start with a name of your own, as acme.logs does.")

    def add(find: _Find) -> _Find:
        @wraps(find)
        def find_in_view(scan: Scan) -> list[Finding]:
            try:
                with _one_at_a_time, redirect_stdout(sys.stderr):  # stdout is for the report
                    return list(map(_checked, find(_view_of(scan)) or ()))
            except (Exception, SystemExit) as error:
                trace = "".join(traceback.format_exception(error, limit=-2)[1:]).rstrip()
                hint = f"Correct {find.__module__}, or uninstall its package."
                raise MachineError(f"The rule {id} crashed.\n{trace}", hint) from error

        plug_in_rule(id)(find_in_view)
        return find

    return add


def _checked(finding: object) -> Finding:
    if not isinstance(finding, Finding):
        raise TypeError(f"A rule must yield a Finding, and not {finding!r}.")
    texts = str(finding.subject), str(finding.message)
    status = Status(finding.status)  # "fail" would equal Status.FAIL, and still not block
    return Finding(
        *texts,
        status,
        detail=str(finding.detail),
        hint=str(finding.hint),
        file=str(finding.file),
        line=None if finding.line is None else int(finding.line),
    )


def _view_of(scan: Scan) -> ScanView:
    wheel = scan.wheel
    return ScanView(
        wheel=WheelView(
            name=wheel.name,
            version=wheel.version,
            filename=wheel.path.name,
            metadata=copy.deepcopy(wheel.metadata),
            installed_paths=tuple(wheel.installed_paths),
        ),
        read=lambda path: wheel.read(wheel.installed_paths[path].filename),
        source=scan.source,
        is_left_out=scan.is_left_out,
    )
