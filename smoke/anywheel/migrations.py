"""Whether a Django app's migrations create what its models need."""

from collections.abc import Iterator

from tftool.checks import define
from tftool.policy import NO_REFERENCE, OLD, WARN
from tftool.results import Result
from tftool.smoke.anywheel.registry import any_wheel_test
from tftool.smoke.probes.asking import Attempt, ask
from tftool.smoke.probes.compare import REMARKS, history_of, observe_previous
from tftool.smoke.probes.context import SmokeContext
from tftool.smoke.probes.observation import Failure, Observation
from tftool.text import some

_CHECK = define(
    "smoke.migrations",
    """A Django app's migrations create a table for each model, and a column for each field.

    Otherwise `migrate` succeeds, and the first query of that model fails. Changes that break no
    query, such as a new `help_text`, are not reported.

    Fix: Run `makemigrations`, and ship the new migration.
    """,
    {OLD: WARN, NO_REFERENCE: WARN},
)


@any_wheel_test("Django models have their migrations", tags=["migrations"])
def check_migrations(context: SmokeContext) -> Iterator[Result]:
    """Compare the models of each app that has migrations with what those create."""
    attempts = _ask_each_app(context)
    now, before = _observed(attempts), None
    if now.failures:
        before = observe_previous(lambda old: _observed(_ask_each_app(old)), context.task)
    for app, attempt in attempts.items():
        if attempt.error:
            yield _CHECK.skipped(app, f"Its models or migrations do not load: {attempt.message}")
        elif failure := now.failures.get(app):
            history, file = history_of(app, failure, before), context.modules[f"{app}.models"].path
            message = f"{failure.message} {REMARKS[history]}".rstrip()
            yield _CHECK.found(app, message, {history: True}, file=file)
        else:
            yield _CHECK.passed(app)


def _ask_each_app(context: SmokeContext) -> dict[str, Attempt]:
    modules = context.modules if "django" in context.sandbox.venv.distributions else {}
    apps = [name.removesuffix(".migrations") for name in modules if name.endswith(".migrations")]
    shipped = (app for app in apps if not context.roles.of_module(app).is_left_out)
    return ask(context.sandbox, "migrations", [a for a in shipped if f"{a}.models" in modules])


def _observed(attempts: dict[str, Attempt]) -> Observation[Failure]:
    lacking = {app: each.value for app, each in attempts.items() if not each.error}
    return Observation(
        frozenset(app for app, names in lacking.items() if not names),
        {
            app: Failure(f"No migration creates {some(names, 20)}.")
            for app, names in lacking.items()
            if names
        },
    )
