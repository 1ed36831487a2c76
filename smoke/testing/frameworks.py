"""What a framework needs before a project's tests can run under pytest.

A project that tests with its framework's own runner leaves that to the runner. To add a framework,
write a function here, and one in `smoke/guest/frameworks.py` for importing the wheel's modules.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from tftool.smoke.testing.suite import Suite, is_for_tests

_NAMES_SETTINGS = re.compile(
    r"""(?:DJANGO_SETTINGS_MODULE["']?\]?\s*[=,:]\s*|--(?:settings|ds)[= ])["']?(\w[\w.]*)""",
    re.IGNORECASE,
)
_RUNNERS = re.compile(
    r"tox\.(ini|toml)|setup\.cfg|pyproject\.toml|hatch\.toml|noxfile\.py|Makefile|justfile"
    r"|(\w*tests?\w*/)?(manage|run_?tests?|conftest)\.py"
)


@dataclass(frozen=True, kw_only=True)
class SetUp:
    """What to add to a suite's venv, environment and `sys.path`."""

    requirements: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    folders: tuple[str, ...] = ()
    guest_modules: tuple[str, ...] = ()
    """The modules of `smoke/guest/` that the venv must be able to import."""


def set_up_for(suite: Suite) -> SetUp:
    """Return what the suite's framework needs. Without one, that is nothing."""
    return next(filter(None, (find(suite) for find in (_django,))), SetUp())


def _django(suite: Suite) -> SetUp | None:
    conftests = "\n".join(code for file, code in suite.code.items() if file.endswith("conftest.py"))
    if "settings.configure(" in conftests:
        return None
    # pytest-django blocks the database for tests that were not written for it.
    plug_in = () if "django.setup(" in conftests else ("pytest-django",)
    for module in _settings_modules(suite):
        ends = tuple(f"/{module.replace('.', '/')}{end}" for end in (".py", "/__init__.py"))
        paths = [f"/{file}" for file in suite.tree.files]
        if folders := [p.removesuffix(end) for p in paths for end in ends if p.endswith(end)]:
            return SetUp(
                requirements=("django", *plug_in),
                variables={"DJANGO_SETTINGS_MODULE": module},
                folders=(min(folders, key=len).lstrip("/"),),
            )
    for script in _runners(suite):
        if script.endswith(".py") and "settings.configure(" in suite.tree.read(script):
            variables = {
                "DJANGO_SETTINGS_MODULE": "_tftool_runner_settings",
                "TFTOOL_DJANGO_RUNNER": script,
            }
            return SetUp(
                requirements=("django", *plug_in),
                variables=variables,
                guest_modules=("runner_settings",),
            )
    return None


def _runners(suite: Suite) -> list[str]:
    """Return the files that may start the tests. `manage.py` is last, since it may be a site's."""
    return sorted(filter(_RUNNERS.fullmatch, suite.tree.files), key=lambda file: "manage" in file)


def _settings_modules(suite: Suite) -> Iterator[str]:
    """Yield the modules that the project names as Django's settings, then those of its tests."""
    for text in (suite.settings, *map(suite.tree.read, _runners(suite))):
        yield from _NAMES_SETTINGS.findall(text)
    for file in sorted(suite.tree.files, key=len):
        found = re.fullmatch(r"((?:\w+/){0,2}\w*settings)(/\w+)?\.py", file)
        if (
            found
            and is_for_tests(file)
            and re.search(r"(?m)^INSTALLED_APPS\b", suite.tree.read(file))
        ):
            has_package = suite.tree.read(f"{found[1]}/__init__.py").strip()
            yield (found[1] if has_package else file.removesuffix(".py")).replace("/", ".")
    if any(re.search(r"(?m)^from django\.test\b", code) for code in suite.code.values()):
        for file in (each for each in suite.tree.files if re.fullmatch(r"[^/]+/manage\.py", each)):
            yield from _NAMES_SETTINGS.findall(suite.tree.read(file))
