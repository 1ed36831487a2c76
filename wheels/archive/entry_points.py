"""A wheel's entry points."""

import configparser
import re
from dataclasses import dataclass

SCRIPT_GROUPS = ("console_scripts", "gui_scripts")

_REFERENCE = re.compile(r"([\w.]+)\s*(?::\s*([\w.]+)\s*)?(?:\[([^][]*)\]\s*)?")


@dataclass(frozen=True)
class EntryPoint:
    """One line of `entry_points.txt`."""

    group: str
    name: str
    value: str
    module: str = ""
    """Empty if the value is malformed."""
    attribute: str = ""
    extras: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return self.name if self.group in SCRIPT_GROUPS else f"{self.group}:{self.name}"


class _CaseSensitiveParser(configparser.ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def parse_entry_points(content: bytes) -> list[EntryPoint]:
    """Parse `entry_points.txt`. Raise `ValueError` for a file that PyPI could not parse."""
    parser = _CaseSensitiveParser(delimiters=("=",), interpolation=None, default_section="\0")
    try:
        parser.read_string(content.decode(), "entry_points.txt")
    except configparser.Error as error:
        raise ValueError(" ".join(str(error).split())) from error
    return [_parse(group, *item) for group in parser.sections() for item in parser[group].items()]


def parse_start_file(path: str, content: bytes) -> list[EntryPoint]:
    """Parse a `.start` file, which lists functions that Python 3.15 and later call as they start.

    Raise `UnicodeDecodeError` for a file that Python could not read.
    """
    entries = []
    for line in map(str.strip, content.decode("utf-8-sig").splitlines()):
        if line and not line.startswith("#"):
            module, _, attribute = line.partition(":")
            if not all(map(str.isidentifier, f"{module}.{attribute}".split("."))):
                module = attribute = ""
            entries.append(
                EntryPoint(group=path, name=line, value=line, module=module, attribute=attribute)
            )
    return entries


def _parse(group: str, name: str, value: str) -> EntryPoint:
    match = _REFERENCE.fullmatch(value)
    if not match or not all(f"{match[1]}.{match[2] or '_'}".split(".")):
        return EntryPoint(group, name, value)
    extras = tuple(re.findall(r"[\w.-]+", match[3] or ""))
    return EntryPoint(group, name, value, module=match[1], attribute=match[2] or "", extras=extras)
