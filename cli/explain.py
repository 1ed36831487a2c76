"""`tftool explain`."""

from typing import Annotated

import typer

from tftool.errors import UsageError


def explain(
    id: Annotated[
        str | None, typer.Argument(metavar="ID", help="A check's id, as a report gives it.")
    ] = None,
) -> None:
    """Say what a check proves, why it matters and how to fix it, or list every check."""
    from tftool.checks import all_checks, find_check, nearest_check
    from tftool.cli.console import say
    from tftool.text import wrap

    if id is None:
        checks = all_checks().values()
        width = max(len(check.id) for check in checks)
        say("\n".join(f"{check.id:<{width}}  {check.proves}" for check in checks))
        return
    check = find_check(id.strip()) or find_check(id.strip().lower())
    if not check:
        hint = f"Did you mean {nearest_check(id).id!r}? `tftool explain` lists every check."
        raise UsageError(f"There is no check {id!r}.", hint)
    say("\n\n".join([check.id, *(wrap(text, 80) for text in check.paragraphs)]))
