"""The `tftool` command. Each command imports what it needs itself, to keep start-up short."""

import errno
import gc
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from tftool.cli import (
    audit,
    bounds,
    build,
    cache,
    diagram,
    diff,
    explain,
    gate,
    notes,
    replay,
    smoke,
    start,
)
from tftool.cli.arguments import refuse_empty_values, remove_old_reports
from tftool.cli.help import RootGroup
from tftool.errors import MachineError, TftoolError
from tftool.system.signals import interrupt_on_signals

app = typer.Typer(
    cls=RootGroup,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(epilog="Example: tftool gate dist/ --previous auto --report-dir reports")(gate.gate)
app.command(
    epilog="Example: tftool smoke dist/ --python 3.11 --python 3.12",
    context_settings={"allow_extra_args": True},
)(smoke.smoke)
app.command("test", epilog="Example: tftool test --previous auto --downstream flask")(
    gate.run_tests
)
app.command(epilog="Example: tftool replay --previous auto")(replay.replay)
app.command(epilog="Example: tftool bounds dist/ --dependency numpy")(bounds.bounds)
app.command(epilog="Example: tftool audit dist/")(audit.audit)
app.command(epilog="Example: tftool build . -o dist")(build.build)
app.command(epilog="Example: tftool diff mypackage==1.4.0 dist/")(diff.diff)
app.command(epilog="Example: tftool report reports/ --verify dist/")(gate.report)
app.command(epilog="Example: tftool explain smoke.import")(explain.explain)
app.command(epilog="Example: tftool init --workflow")(start.init)
app.command(epilog="Example: tftool doctor")(start.doctor)
app.add_typer(notes.app, name="notes")
app.add_typer(diagram.app, name="diagram")
app.add_typer(cache.app, name="cache")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tftool {version('tftool')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Tell whether a Python wheel is safe to publish."""


def main() -> None:
    """Run the command line, and turn an error into its message and its exit code."""
    gc.set_threshold(1_000_000)  # imports and parsers make many objects and little garbage
    interrupt_on_signals()
    for stream in (each for each in (sys.stdout, sys.stderr) if isinstance(each, TextIOWrapper)):
        # A file or a pipe gets UTF-8, whatever the locale.
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        remove_old_reports(sys.argv[1:])
        refuse_empty_values(sys.argv[1:])
        app()
    except TftoolError as error:
        _exit(error)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        hint = "Free some space: `tftool cache prune` may help." if full else ""
        _exit(MachineError(str(error), hint))
    finally:
        gc.freeze()  # or the interpreter looks for garbage on its way out


def _exit(error: TftoolError) -> None:
    from tftool.cli.console import remark

    hint = f"\nhint: {error.hint}" if error.hint else ""
    remark(f"error: {error}{hint}")
    sys.exit(error.exit_code)
