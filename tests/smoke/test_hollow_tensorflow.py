"""Wheels that only claim to be TensorFlow must fail the right test."""

import sys

import pytest

from support.wheels import make_wheel

pytestmark = pytest.mark.slow

IMPORTABLE = "TensorFlow is importable"
ADD = "Adding two vectors gives shape (4,) and the right values"
KERAS = "Keras is present"

HOLLOW = """
import os, types

__version__ = "2.21.0"
IMPORTED_BY = os.getpid()
keras = types.ModuleType("keras")
constant = list
SHAPE = (4,)

def add(a, b):
    return types.SimpleNamespace(shape=SHAPE, numpy=lambda: [x + y for x, y in zip(a, b)])
"""


@pytest.fixture
def smoke(tftool, tmp_path):
    def run(fault, *flags):
        files = {"tensorflow/__init__.py": HOLLOW + fault}
        wheel = make_wheel(tmp_path, files, name="tensorflow-cpu", version="2.21.0")
        return tftool.smoke(wheel, "--tags", "core", *flags)

    return run


def failed_tests(run):
    return [title for title, status in run.verdicts.items() if status == "fail"]


@pytest.mark.parametrize("flags", [(), ("--no-fork",)])
@pytest.mark.parametrize(
    ("fault", "title", "cause"),
    [
        ("SHAPE = (2, 2)", ADD, "the shape is (2, 2)"),
        ("del keras", KERAS, "no attribute 'keras'"),
        ("import ctypes; ctypes.string_at(0)", IMPORTABLE, "Crashed with SIGSEGV"),
        ("import time; time.sleep(999)", IMPORTABLE, "Timed out after 3 s"),
        ("os._exit(0)", IMPORTABLE, "failed"),
    ],
    ids=["wrong shape", "no keras", "crash", "hang", "silent exit"],
)
def test_the_right_test_fails(tftool, smoke, flags, fault, title, cause):
    run = smoke(fault, *flags, *(["--timeout", "3"] if "sleep" in fault else []))
    assert failed_tests(run) == [title]
    assert cause in run.failed["smoke.test", title]["message"]
    assert tftool.processes() == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_a_failure_that_only_forking_causes_does_not_count(smoke):
    run = smoke("os.register_at_fork(after_in_child=lambda: globals().update(SHAPE=()))")
    assert not run.failed
    assert run.result("smoke.test", ADD)["message"] == "Passed in a fresh interpreter only."


@pytest.mark.parametrize(
    ("name", "chosen"),
    [("tensorflow", True), ("tf-nightly-cpu", True), ("tensorflow-hub", False), ("demo", False)],
)
def test_the_suite_is_chosen_for_tensorflow_and_its_kin(tftool, tmp_path, name, chosen):
    listing = tftool("smoke", make_wheel(tmp_path, name=name), "--list").stdout
    assert (f"tensorflow: {IMPORTABLE}" in listing) == chosen
