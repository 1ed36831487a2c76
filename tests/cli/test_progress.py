"""Progress in a log."""

import time

from tftool.cli import progress
from tftool.progress import Event, step


def test_short_work_prints_only_its_notes(capsys):
    with progress.show_progress() as show, step(show, "Install"):
        show(Event("note", "Kept the venv"))
    assert capsys.readouterr().err == "Kept the venv\n"


def test_verbose_prints_every_step(capsys):
    with progress.show_progress(verbose=True) as show, step(show, "Install"):
        pass
    start, end = capsys.readouterr().err.splitlines()
    assert (start, end.startswith("Install: ")) == ("Install ...", True)


def test_long_work_says_what_is_running(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_PAUSES", (0.01,))
    said, deadline = "", time.monotonic() + 10
    with progress.show_progress() as show:
        with step(show, "Install"):
            pass
        with step(show, "Run the tests"):
            while " s] Run the tests ...\n" not in said and time.monotonic() < deadline:
                time.sleep(0.01)
                said += capsys.readouterr().err
    assert " s] Run the tests ...\n" in said
