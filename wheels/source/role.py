"""The roles that a module can have, and the signs of each in its name and its source."""

import re
from collections.abc import Iterable
from enum import Enum

from tftool import known_packages
from tftool.wheels.archive.modules import Module, is_within
from tftool.wheels.source.imports import read_imports
from tftool.wheels.source.text import without_text

MAYBE_TESTS = re.compile(r"(?i)(\w*_)?tests?|_*test_\w*|_*(testsuite|testdata|fixtures?)")
MAYBE_EXAMPLES = re.compile(
    r"(?i)(\w*_)?(benchmarks?|examples|demos)|_*(bench|example)(_\w*)?|_*(samples|docs?)"
)

_TEST_FUNCTION = re.compile(r"^(?:async )?def test\w*\(", re.MULTILINE)
_TEST_CLASS = re.compile(r"^class (?:\w+\([^)]*Test|Test|\w+Tests?\b|\w+TestCase)", re.MULTILINE)
_TEST_METHOD = re.compile(r"^[ \t]+(?:async )?def test\w*\(", re.MULTILINE)
_ASSERTION = re.compile(r"\bassert|\b(?:pytest|unittest)\b")
_MAIN_BLOCK = re.compile(r"^if[ (]+__name__ *==", re.MULTILINE)
# Jinja's `{{ name }}` and `{% if %}`, and string.Template's `$name`.
_PLACEHOLDER = re.compile(r"\{\{ *\w+ *[}|.]|\{%|\$\{?\w")


class Role(Enum):
    """What a module is for. The value is how a report says it."""

    PUBLIC = "public"
    """Users import it. It is checked, imported, and compared as part of the API."""
    INTERNAL = "internal"
    """It lies under `src`, `internal` or `impl`. It is checked and imported, and is not API."""
    PRIVATE = "private"
    """Only the package imports it. It gets the static checks."""
    VENDORED = "vendored"
    """It is a copy of another project's code. It gets the static checks."""
    TEST = "tests"
    EXAMPLE = "examples or benchmarks"
    TEMPLATE = "templates"
    BUILD_SCRIPT = "build script"
    EXCLUDED = "excluded by the configuration"

    @property
    def is_importable(self) -> bool:
        """Whether users may import the module, so that it must load by itself."""
        return self in (Role.PUBLIC, Role.INTERNAL)

    @property
    def is_for_developers(self) -> bool:
        """Whether users would not notice if the file were broken or missing."""
        return self in (Role.TEST, Role.EXAMPLE, Role.BUILD_SCRIPT, Role.EXCLUDED)

    @property
    def is_left_out(self) -> bool:
        """Whether the module's code is not checked at all."""
        return self.is_for_developers or self is Role.TEMPLATE


def defines_tests(source: str) -> bool:
    """Return whether the source has a function or a method that a test runner would collect."""
    code = without_text(source)
    has_test = _TEST_FUNCTION.search(code) or (
        _TEST_CLASS.search(code) and _TEST_METHOD.search(code)
    )
    return bool(has_test and _ASSERTION.search(code))


def is_test_code(source: str, module: Module) -> bool:
    """Return whether the source defines tests, or cannot load without a test framework."""
    return defines_tests(source) or _needs_any(known_packages.TEST_FRAMEWORKS, source, module)


def is_example(source: str, module: Module) -> bool:
    """Return whether the source is written to be run as a program, or is a benchmark."""
    is_program = _MAIN_BLOCK.search(without_text(source))
    return bool(is_program) or _needs_any(known_packages.BENCHMARK_FRAMEWORKS, source, module)


def is_build_script(source: str, module: Module) -> bool:
    """Return whether the source imports a build tool and calls `setup()`, or configures one."""
    imports = read_imports(source, module)
    has_tool = any(is_within(e.path, tool) for e in imports for tool in known_packages.BUILD_TOOLS)
    return has_tool and bool(re.search(r"\b(?:setup|Configuration)\(", without_text(source)))


def has_placeholders(source: str) -> bool:
    """Return whether the code, outside its strings, has gaps for a template engine to fill."""
    return bool(_PLACEHOLDER.search(without_text(source)))


def has_notice(text: str) -> bool:
    """Return whether the start of a file, or a file's name, speaks of a copyright or a licence."""
    return bool(re.search(r"copyright|licen[cs]e|copying", text, re.IGNORECASE))


def _needs_any(packages: Iterable[str], source: str, module: Module) -> bool:
    needed = [each.path for each in read_imports(source, module) if each.runs_on_import]
    return any(is_within(path, package) for package in packages for path in needed)
