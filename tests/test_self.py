"""The example project, and the lists in the docs. `make gate` runs tftool on its own wheel."""

import json
import runpy
import shutil

import pytest

from support.command import PROJECT

NOT_SOURCE = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "__pycache__")


@pytest.mark.slow
def test_the_example_passes_and_is_the_one_in_the_docs(tftool, tmp_path):
    example = shutil.copytree(PROJECT / "examples/greeter", tmp_path / "greeter", ignore=NOT_SOURCE)
    run = tftool("smoke", example, "--strict", "--format", "json")
    assert run.code == 0
    assert list(run.verdicts.values()) == ["pass"] * 3
    page = (PROJECT / "docs/writing-tests.md").read_text()
    assert (example / "tests/smoke/greeter.bats").read_text() in page


def test_the_docs_list_every_built_in_test(tftool, wheel):
    flags = ["--suite", "tensorflow", "--tags", "slow", "--tags", "!slow", "--format", "json"]
    tests = json.loads(tftool("smoke", wheel, "--list", *flags).stdout)["tests"]
    page = (PROJECT / "docs/suites.md").read_text().replace("`", "")
    assert len(tests) > 50
    assert [
        test["title"] for test in tests if test["title"].removeprefix("C API: ") not in page
    ] == []


def test_the_list_of_checks_is_current():
    generate = runpy.run_path(PROJECT / "docs/generate.py")
    assert generate["page"]() == generate["PAGE"].read_text(), "run `make docs`"
