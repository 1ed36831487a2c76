"""The roles that a module can have, and the names that suggest one."""

import re
from enum import Enum

MAYBE_TESTS = re.compile(r"(?i)(\w*_)?tests?|_*test_\w*|_*(testsuite|testdata|fixtures?)")
MAYBE_EXAMPLES = re.compile(
    r"(?i)(\w*_)?(benchmarks?|examples|demos)|_*(bench|example)(_\w*)?|_*(samples|docs?)"
)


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
