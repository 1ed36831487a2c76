"""The pytest plug-in that runs one worker's tests, and journals each so that a crash loses none.

It uses only hooks that every pytest since 4 has, since the project chooses the version.
"""

from __future__ import annotations

import glob
import os
import sys
from hashlib import sha256
from json import dumps, load
from typing import Any, Iterator

import pytest

_KEPT_OUTPUT = 6000
# Tests that fake the file system patch `os`, and leave alone the module beneath it.
_os = __import__(os.name)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Iterator[None]:
    """Register the worker whose orders the environment names."""
    if path := os.environ.pop("TFTOOL_PYTEST_ORDERS", None):
        with open(path, encoding="utf-8") as file:
            orders = load(file)
        sys.path += orders["folders"]
        options = early_config.known_args_namespace
        # The workers divide the tests themselves, and nobody would see the coverage.
        orders["is_parallel"] = getattr(options, "numprocesses", None) not in (None, 0, 1)
        if orders["is_parallel"]:  # tests name their files and databases after it
            os.environ["PYTEST_XDIST_WORKER"] = f"gw{orders['worker']}"
        args += ["-n0", "--dist=no"] if hasattr(options, "numprocesses") else []
        if getattr(options, "cov_source", None):
            options.cov_source = []
        early_config.pluginmanager.register(_Plugin(orders))
    yield


class _Plugin:
    def __init__(self, orders: dict[str, Any]) -> None:
        self._orders = orders
        self._journal = open(orders["journal"], "ab", buffering=0)  # noqa: SIM115
        self._pid = _os.getpid()
        self._done = set(orders["done"])
        self._only = None if orders["only"] is None else set(orders["only"])
        self._only_files = {_file_of(id) for id in self._only or ()}
        self._until = set(orders["until"])
        self._files: dict[str, bool] = {}
        self._reports: list[Any] = []
        self._has_failed = False
        self._ignored: list[str] = []

    def pytest_configure(self, config: Any) -> None:
        config.option.no_summary, config.option.maxfail = True, 0
        for file in self._orders["unittest_files"]:
            config.addinivalue_line("python_files", glob.escape(os.path.abspath(file)))
        if not config.getini("testpaths"):
            self._ignored = self._orders["other_projects"]
            config.option.ignore = [*(config.option.ignore or ()), *self._ignored]
        if config.option.pyargs:  # an installed package lacks the tests that are not shipped
            config.option.pyargs, config.args = False, list(map(self._in_the_copy, config.args))

    def _in_the_copy(self, argument: str) -> str:
        path = argument.replace(".", "/")
        for source, installed in self._orders["places"].items():
            if not os.path.exists(argument) and f"{path}/".startswith(f"{installed}/"):
                found = str(source + path[len(installed) :])
                return found if os.path.exists(found) else f"{found}.py"
        return argument

    def _id(self, node: Any) -> str:
        """Return a node's id without the folders of this run, which a parameter may hold."""
        id: str = node.nodeid
        for folder, name in self._orders["temporary_folders"]:
            id = id.replace(folder, name)
        return id

    def _write(self, event: str, **fields: object) -> None:
        self._has_failed |= fields.get("status") == "fail"
        if _os.getpid() == self._pid:  # and not in a process that a test has forked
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
        id = report.nodeid
        self._has_failed |= report.failed
        if id not in self._done and (id in self._until or not report.passed):
            self._write("outcome", id=id, is_test=False, **_outcome([report]))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        chosen = self._in_order(list(filter(self._wants_test, session.items)))
        self._write(
            "collected",
            order=list(map(self._id, chosen)),
            files=self._files,
            ignored=self._ignored,
            is_parallel=self._orders["is_parallel"],
        )
        items, count = self._claimed(chosen), 0
        item = next(items, None)
        while item:
            following = next(items, None)  # pytest keeps the fixtures that this one needs too
            self._reports = []
            self._write("start", id=self._id(item))
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            self._write("outcome", id=self._id(item), is_test=True, **_outcome(self._reports))
            item, count = following, count + 1
        # A plug-in may also fail a session in which some of the tests did not run.
        is_part = count < len(session.items) or bool(self._orders["select"] or self._only)
        self._write("end", may_fail=self._has_failed or is_part)
        return True

    def _wants_test(self, item: Any) -> bool:
        if self._only is not None:
            return self._id(item) in self._only
        is_mine = self._files.get(_file_of(item.nodeid), self._orders["share"][0] == 0)
        return is_mine and _is_selected(self._id(item), self._orders["select"])

    def _in_order(self, items: list[Any]) -> list[Any]:
        """Keep pytest's order unless another is asked for. End with the last test in `until`."""
        files = {file: rank for rank, file in enumerate(self._orders["first"])}
        items.sort(key=lambda item: files.get(_file_of(item.nodeid), len(files)))
        if self._orders["ranks"]:
            items = _by_rank(items, self._orders["ranks"])
        tests = {id: rank for rank, id in enumerate(self._orders["order"])}
        if all(self._id(item) in tests for item in items):
            items.sort(key=lambda item: tests[self._id(item)])
        if self._until and not self._orders["runs_to_the_end"]:
            wanted = (n for n, item in enumerate(items, 1) if self._id(item) in self._until)
            return items[: max(wanted, default=0)]
        return items

    def _claimed(self, items: list[Any]) -> Iterator[Any]:
        """Yield the tests of each file that no other worker has taken."""
        is_mine: dict[str, bool] = {}
        for item in items:
            file = _file_of(item.nodeid)
            if file not in is_mine:
                is_mine[file] = self._claim(file)
            if is_mine[file] and self._id(item) not in self._done:
                yield item

    def _claim(self, file: str) -> bool:
        """Take a file. One that this worker took before a crash is still its own."""
        claim = f"{self._orders['claims']}/{sha256(ascii(file).encode()).hexdigest()[:32]}"
        try:
            _os.mkdir(claim)
        except FileExistsError:
            return self._orders["worker"] in _os.listdir(claim)
        _os.mkdir(f"{claim}/{self._orders['worker']}")
        return True

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._reports.append(report)

    def pytest_unconfigure(self) -> None:
        self._journal.close()


def _by_rank(items: list[Any], ranks: dict[str, int]) -> list[Any]:
    """Take ten cases of each test in the order of the ranks, then a hundred, and so on."""
    cases: dict[str, list[Any]] = {}
    for item in items:
        cases.setdefault(item.nodeid.partition("[")[0], []).append(item)
    keys, middle = {}, max(ranks.values()) // 2
    for test, own in cases.items():
        rank = ranks.get(test.rpartition(":")[2], middle)
        # The last cases are the newest, and a step of 7 spreads the others over the list.
        spread = own[-3:] + [each for start in range(7) for each in own[:-3][start::7]]
        for number, item in enumerate(spread):
            keys[id(item)] = max(1, len(str(number)) - (rank == 0)), rank
    return sorted(items, key=lambda item: keys[id(item)])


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
