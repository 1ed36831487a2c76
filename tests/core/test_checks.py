"""The registry, and `tftool explain`."""

import ast
import re
import subprocess
import sys

import pytest

from support.command import PROJECT
from tftool.checks import all_checks, define, find_check
from tftool.results import Status

SOURCES = [
    path
    for folder in ("cli", "core", "diagrams", "gate", "release_notes", "smoke", "wheels")
    for path in sorted((PROJECT / folder).rglob("*.py"))
]


def test_a_finding_without_a_hint_gets_the_fix():
    check = find_check("audit.empty")
    assert check.found("a", "b").hint == check.result(Status.WARN, "a").hint == check.fix
    assert check.found("a", "b", hint="Own.").hint == "Own."
    assert check.result(Status.PASS, "a").hint == check.skipped("a", "b").hint == ""


def test_a_check_of_every_stage_is_found_under_each_real_one():
    assert find_check("diff.stage").id == "diff.stage"
    assert find_check("install.unused-waiver").proves
    assert find_check("nothing.stage") is None


@pytest.mark.parametrize(
    ("id", "text", "complaint"),
    [
        ("audit.new", "It holds.\n\nIt matters.", "three paragraphs"),
        ("audit.new", "It holds.\n\nFix: Do it.", "three paragraphs"),
        ("audit.empty", "It holds.\n\nIt matters.\n\nFix: Do it.", "Two checks"),
    ],
)
def test_a_bad_declaration_is_refused(id, text, complaint):
    all_checks()
    with pytest.raises(ValueError, match=complaint):
        define(id, text)


def test_only_the_registry_makes_results():
    """So no result can have an id that `explain` does not know."""
    makers = {
        path.name
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Result"
    }
    assert makers == {"checks.py"}


def test_the_registry_knows_where_every_check_is_declared():
    code = """
import importlib, pkgutil, tftool
from tftool import checks
known = set(checks.all_checks())
for module in pkgutil.walk_packages(tftool.__path__, "tftool."):
    if not module.name.startswith(("tftool.smoke.guest", "tftool.mkdocs", "tftool.sphinx")):
        importlib.import_module(module.name)
print(sorted(set(checks.all_checks()) - known))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_only_the_scheduler_starts_threads_for_work():
    starters = {p.name for p in SOURCES if re.search(r"Thread\(|PoolExecutor", p.read_text())}
    assert starters == {"tasks.py", "signals.py", "progress.py"}  # the last two only wait


def test_no_two_classes_share_a_name():
    names = [
        node.name
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ClassDef)
    ]
    assert {name for name in names if names.count(name) > 1} == set()


def test_explain_lists_every_check_and_explains_one(tftool):
    assert [line.split()[0] for line in tftool("explain").stdout.splitlines()] == list(all_checks())
    text = tftool("explain", "Notes.Break").stdout
    assert text.startswith("notes.break\n\nThe release notes name every change")
    assert "\n\nFix: " in text
    typo = tftool("explain", "smoke.imports")
    assert (typo.code, "Did you mean 'smoke.import'?" in typo.stderr) == (2, True)


def test_the_rules_work_without_docstrings(tftool, wheel):
    code = "from tftool.cli.app import main; main()"
    assert tftool("-OO", "-c", code, "audit", wheel, program=(sys.executable,)).code == 0


def test_finding_a_check_does_not_import_the_other_stages(tftool):
    code = (
        "import sys; from tftool.checks import find_check; "
        "print(find_check('smoke.import').id, 'tftool.release_notes.check' in sys.modules)"
    )
    assert tftool("-c", code, program=(sys.executable,)).stdout == "smoke.import False\n"
