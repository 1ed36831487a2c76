"""Whether a package imports only because of what `--with` or `--env` added to its venv."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tftool.checks import define
from tftool.policy import WARN
from tftool.process import Finished
from tftool.results import Result
from tftool.smoke.probes.causes import why_it_failed
from tftool.smoke.probes.context import SmokeContext
from tftool.text import last_lines
from tftool.wheels.archive.modules import top_level_modules
from tftool.wheels.envs.consistency import required_by
from tftool.wheels.envs.spec import project_in

_NEEDS_A_PATH = "the import needs a `PYTHONPATH` that was set with `--env`"
_UNDECLARED = define(
    "smoke.undeclared",
    """The main package does not import merely by luck.

    `--with pytest` also installs what pytest requires, such as `packaging`. A wheel that imports
    `packaging` and does not declare it would then pass here and fail for its users. So the import
    is tried again with such packages hidden, and this check fails if it then breaks.

    A package that you name with `--with` may be needed, as a backend is.

    Fix: Declare the dependency. If users choose it themselves, name it with --with.
    """,
    {_NEEDS_A_PATH: WARN},
)
_IMPORT_WITHOUT = "import sys; sys.modules.update(dict.fromkeys({hidden!r})); import {package}"


def check_additions(package: str, context: SmokeContext) -> Iterator[Result]:
    """Import a package again without the things that its users will not have."""
    sandbox = context.sandbox
    if "PYTHONPATH" in context.config.env:
        env = {name: value for name, value in sandbox.env.items() if name != "PYTHONPATH"}
        done = replace(sandbox, env=env).py("-c", f"import {package}", fresh=True)
        if not done.ok:
            message = f"It imports only with PYTHONPATH: {why_it_failed(done, sandbox.timeout)}"
            yield _UNDECLARED.found(
                package, message, {_NEEDS_A_PATH: True}, detail=last_lines(done.output)
            )
    named, brought_along = _added_distributions(context)
    if brought_along and not (done := _import_without(brought_along, package, context)).ok:
        # If it uses a package that was named, then it may need that package's dependencies.
        uses_named = not _import_without(named, package, context).ok
        if not uses_named:
            message = f"It needs what --with brought along: {why_it_failed(done, sandbox.timeout)}"
            yield _UNDECLARED.found(package, message, detail=last_lines(done.output))


def _added_distributions(context: SmokeContext) -> tuple[set[str], set[str]]:
    """Return the distributions that `--with` names, and those that only they require."""
    venv, config, own = context.sandbox.venv, context.config, context.wheel.name
    if not config.with_:
        return set(), set()
    added = venv.distributions.keys() - {own, *required_by(venv, own, config.extras)}
    named = added - {name for each in added for name in required_by(venv, each)}
    named |= added.intersection(map(project_in, config.with_))
    return named, added - named


def _import_without(names: Iterable[str], package: str, context: SmokeContext) -> Finished:
    installed = context.sandbox.venv.distributions
    hidden = [each for name in names for each in top_level_modules(installed[name].modules, name)]
    code = _IMPORT_WITHOUT.format(hidden=hidden, package=package)
    return context.sandbox.py("-c", code, fresh=True)
