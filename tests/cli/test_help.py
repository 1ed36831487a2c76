"""The help of every command."""

import re

import pytest
import typer.main
from typer.testing import CliRunner

from tftool.cli.app import app


def commands(command, words=()):
    yield " ".join(words)
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*words, name))


def help_of(command):
    done = CliRunner().invoke(app, [*command.split(), "--help"], env={"COLUMNS": "80"})
    assert done.exit_code == 0
    return re.sub(r"\x1b\[[\d;]*m", "", done.output)


@pytest.mark.parametrize("command", list(commands(typer.main.get_command(app))))
def test_it_shows_no_python_type_and_no_doubled_dots(command):
    shown = help_of(command)
    assert "Usage:" in shown
    assert (
        re.findall(r"<(?:bool|str|int|float|path|list)\b|\.\.\.[\]}]\.\.\.|--\S*…", shown, re.I)
        == []
    )


def test_the_common_options_come_first():
    first_panel = help_of("gate").split("Options")[1].split("╰")[0]
    assert re.findall(r"(?m)^│ (--[\w-]+)", first_panel) == [
        *("--previous", "--quick", "--only", "--skip", "--output"),
        *("--python", "--report-dir", "--verbose", "--help"),
    ]
