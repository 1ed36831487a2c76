"""Whether a package imports only because of what `--with` or `--env` added to its venv."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tftool.checks import define
from tftool.process import Finished
from tftool.results import Result
from tftool.smoke.anywheel.context import SmokeContext
from tftool.smoke.probes.causes import cause_of
from tftool.text import last_lines
from tftool.wheels.archive.modules import top_level_modules
from tftool.wheels.envs.consistency import required_by

_UNDECLARED = define(
    "smoke.undeclared",
    """The main package does not import merely by luck.

    `--with pytest` also installs what pytest requires, such as `packaging`. A wheel that imports
    `packaging` and does not declare it would then pass here and fail for its users. So the import
    is tried again with such packages hidden, and this check fails if it then breaks.

    A package that you name with `--with` may be needed, as a backend is. The check warns if the
    import needs a `PYTHONPATH` that was set with `--env`.

    Fix: Declare the dependency. If users choose it themselves, name it with --with.
    """,
)
_IMPORT_WITHOUT = "import sys; sys.modules.update(dict.fromkeys({hidden!r})); import {package}"


def check_additions(package: str, context: SmokeContext) -> Iterator[Result]:
    """Import a package again without the things that its users will not have."""
    sandbox = context.sandbox
    if "PYTHONPATH" in context.config.env:
        env = {name: value for name, value in sandbox.env.items() if name != "PYTHONPATH"}
        done = replace(sandbox, env=env).py("--fresh", "-c", f"import {package}")
        if not done.ok:
            message = f"It imports only with PYTHONPATH: {cause_of(done, sandbox.timeout)}"
            yield _UNDECLARED.warned(package, message, detail=last_lines(done.output))
    named, brought_along = _added_distributions(context)
    if brought_along and not (done := _import_without(brought_along, package, context)).ok:
        # If it uses a package that was named, then it may need that package's dependencies.
        uses_named = not _import_without(named, package, context).ok
        if not uses_named:
            message = f"It needs what --with brought along: {cause_of(done, sandbox.timeout)}"
            yield _UNDECLARED.failed(package, message, detail=last_lines(done.output))


def _added_distributions(context: SmokeContext) -> tuple[set[str], set[str]]:
    """Return the distributions that `--with` names, and those that only they require."""
    venv, config, own = context.sandbox.venv, context.config, context.wheel.name
    if not config.with_:
        return set(), set()
    added = venv.distributions.keys() - {own, *required_by(venv, own, config.extras)}
    named = added - {name for each in added for name in required_by(venv, each)}
    for text in config.with_:
        with suppress(InvalidRequirement):  # it is a path
            named |= added & {canonicalize_name(Requirement(text).name)}
    return named, added - named


def _import_without(names: Iterable[str], package: str, context: SmokeContext) -> Finished:
    installed = context.sandbox.venv.distributions
    hidden = [each for name in names for each in top_level_modules(installed[name].modules, name)]
    code = _IMPORT_WITHOUT.format(hidden=hidden, package=package)
    return context.sandbox.py("--fresh", "-c", code)
