"""The pytest plug-in that runs one worker's tests, and journals each so that a crash loses none.

It uses only hooks that every pytest since 4 has, since the project chooses the version.
"""

from __future__ import annotations

import os
import posix  # tests that fake the file system patch `os`, and leave this alone
from hashlib import sha256
from json import dumps, load
from typing import Any, Iterator

import pytest

_KEPT_OUTPUT = 6000


def pytest_configure(config: Any) -> None:
    """Register the worker whose orders the environment names."""
    if path := os.environ.pop("TFTOOL_PYTEST_ORDERS", None):
        config.option.no_summary = True
        with open(path, encoding="utf-8") as file:
            config.pluginmanager.register(_Plugin(load(file)))


class _Plugin:
    def __init__(self, orders: dict[str, Any]) -> None:
        self._orders = orders
        self._journal = open(orders["journal"], "ab", buffering=0)  # noqa: SIM115
        self._pid = posix.getpid()
        self._done = set(orders["done"])
        self._only = None if orders["only"] is None else set(orders["only"])
        self._only_files = {_file_of(id) for id in self._only or ()}
        self._files: dict[str, bool] = {}
        self._reports: list[Any] = []

    def _write(self, event: str, **fields: object) -> None:
        if posix.getpid() == self._pid:  # and not in a process that a test has forked
            self._journal.write(dumps({"event": event, **fields}).encode() + b"\n")

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        from _pytest.reports import CollectReport

        id = collector.nodeid
        if isinstance(collector, pytest.File) and not id.endswith("__init__.py"):
            if not self._wants_file(id):
                return CollectReport(id, "passed", None, [])
            self._write("start", id=id)
        return None

    def _wants_file(self, file: str) -> bool:
        if file not in self._files:
            index, count = self._orders["share"]
            self._files[file] = len(self._files) % count == index
        if self._only is not None:
            return file in self._only_files and file not in self._done
        selected = [_file_of(id) for id in self._orders["select"]]
        is_left_out = file in self._done or file in self._orders["left_out"]
        return self._files[file] and not is_left_out and _is_selected(file, selected)

    def pytest_collectreport(self, report: Any) -> None:
        is_asked_for = report.nodeid in (self._only or ())
        if report.nodeid not in self._done and (is_asked_for or not report.passed):
            self._write("outcome", id=report.nodeid, is_test=False, **_outcome([report]))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        by_file: dict[str, list[Any]] = {}
        for item in filter(self._wants_test, session.items):
            by_file.setdefault(_file_of(item.nodeid), []).append(item)
        count = len({item.nodeid for items in by_file.values() for item in items})
        self._write("collected", tests=count, busy_files=len(by_file), files=self._files)

        items = self._claimed(by_file)
        item = next(items, None)
        while item:
            following = next(items, None)  # pytest keeps the fixtures that this one needs too
            self._reports = []
            self._write("start", id=item.nodeid)
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            self._write("outcome", id=item.nodeid, is_test=True, **_outcome(self._reports))
            item = following
        self._write("end")
        return True

    def _wants_test(self, item: Any) -> bool:
        if self._only is not None:
            return item.nodeid in self._only
        is_mine = self._files.get(_file_of(item.nodeid), self._orders["share"][0] == 0)
        return is_mine and _is_selected(item.nodeid, self._orders["select"])

    def _claimed(self, by_file: dict[str, list[Any]]) -> Iterator[Any]:
        """Yield the tests of each file that no other worker has taken."""
        rank = {file: position for position, file in enumerate(self._orders["first"])}
        for file in sorted(by_file, key=lambda file: rank.get(file, len(rank))):
            claim = f"{self._orders['claims']}/{sha256(ascii(file).encode()).hexdigest()}"
            try:
                posix.symlink(self._orders["worker"], claim)
            except FileExistsError:
                if posix.readlink(claim) != self._orders["worker"]:
                    continue
            yield from (item for item in by_file[file] if item.nodeid not in self._done)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._reports.append(report)

    def pytest_unconfigure(self) -> None:
        self._journal.close()


def _file_of(id: str) -> str:
    return id.partition("::")[0]


def _is_selected(id: str, selection: list[str]) -> bool:
    starts = tuple(each.rstrip("/") + mark for each in selection for mark in ("/", "::", "["))
    return not selection or id in selection or id.startswith(starts)


def _outcome(reports: list[Any]) -> dict[str, object]:
    """Sum up the reports of one test's set-up, call and teardown."""
    seconds = sum(getattr(report, "duration", 0) for report in reports)
    for report in (each for each in reports if each.failed):
        text = report.longreprtext
        printed = "".join(f"\n--- {title}\n{content[-1500:]}" for title, content in report.sections)
        detail = text[-_KEPT_OUTPUT:] + printed[-_KEPT_OUTPUT // 2 :]
        return {"status": "fail", "seconds": seconds, "cause": _cause(report), "detail": detail}
    # A test with subtests has several calls, and ran if any of them did.
    has_run = any(each.passed and each.when in ("call", "collect") for each in reports)
    if has_run:
        return {"status": "pass", "seconds": seconds}
    for report in (each for each in reports if each.skipped):
        is_expected = hasattr(report, "wasxfail")
        reason = "It is expected to fail." if is_expected else str(report.longrepr[-1])
        return {"status": "skip", "seconds": seconds, "cause": reason[:300]}
    return {"status": "skip", "seconds": seconds, "cause": "pytest did not call it."}


def _cause(report: Any) -> str:
    if crash := getattr(report.longrepr, "reprcrash", None):
        return str(crash.message).strip().partition("\n")[0][:300]
    lines = report.longreprtext.strip().split("\n")
    marked = [line[1:].strip() for line in lines if line.startswith("E ")]
    errors = [line for line in marked if "Error" in line.partition(":")[0]]
    return str((errors or marked or lines)[-1][:300])
