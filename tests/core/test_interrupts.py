"""Ctrl-C at each line in turn, since a real one finds the bad line only now and then."""

import os
import signal
import sys

import psutil
import pytest

from tftool import process
from tftool.files import write_atomically
from tftool.interrupts import uninterrupted
from tftool.tasks import raise_if_cancelled


@pytest.fixture(autouse=True)
def ctrl_c_raises():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def interrupt_each_line(work, modules):
    """Runs the work once for each of its lines in these modules, and yields after the Ctrl-C."""
    tried = set()
    while True:
        fired = []

        def trace(frame, event, _, fired=fired):
            place = (frame.f_globals.get("__name__"), frame.f_lineno, event)
            if place[0] not in modules or frame.f_code.co_name == "__del__":
                return None
            if not fired and place not in tried:
                fired.append(place)
                signal.raise_signal(signal.SIGINT)
            return trace

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            work()
        except KeyboardInterrupt:
            pass
        else:
            assert not fired, "the interrupt was lost"
            assert len(tried) > 20
            return
        finally:
            sys.settrace(before)
        tried.update(fired)
        yield fired[0]


def test_no_command_outlives_an_interrupt(monkeypatch):
    monkeypatch.setattr(process, "_TICK_SECONDS", 0.001)
    others = set(psutil.Process().children())
    modules = {"tftool.process", "subprocess"}
    for place in interrupt_each_line(lambda: process.run(["sleep", "5"], timeout=0), modules):
        left = set(psutil.Process().children()) - others
        for each in left:
            each.kill()
        assert not left, place


@pytest.mark.filterwarnings("ignore:Implicitly cleaning up")
def test_no_draft_outlives_an_interrupt(tmp_path):
    file = tmp_path / "file"
    file.write_bytes(b"old")
    modules = {"tftool.files", "tempfile", "shutil"}
    for place in interrupt_each_line(lambda: write_atomically(file, b"new"), modules):
        assert os.listdir(tmp_path) == ["file"], place
        assert file.read_bytes() in (b"old", b"new")


def test_a_held_interrupt_is_taken_where_work_may_be_cancelled():
    reached = []

    def work():
        with uninterrupted():
            with uninterrupted():
                signal.raise_signal(signal.SIGINT)
            reached.append("the check")
            raise_if_cancelled()
            reached.append("the end")

    with pytest.raises(KeyboardInterrupt):
        work()
    assert reached == ["the check"]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
