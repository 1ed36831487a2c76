"""The scheduler."""

import threading
import time
from concurrent.futures import CancelledError

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tftool.tasks import Jobs, Memo, in_parallel, limit_jobs, raise_if_cancelled, results_of

trees = st.recursive(st.just([]), lambda inner: st.lists(inner, max_size=4), max_leaves=12)


class Counter:
    def __init__(self):
        self.lock, self.now, self.most = threading.Lock(), 0, 0

    def work(self):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(0.0005)
        with self.lock:
            self.now -= 1


def size(tree):
    return 1 + sum(map(size, tree))


def until_cancelled():
    while True:
        raise_if_cancelled()
        time.sleep(0.005)


@given(trees, st.integers(1, 3))
def test_jobs_that_wait_for_jobs_all_end_and_keep_to_the_limit(tree, limit):
    counter, memo = Counter(), Memo()

    def visit(node):
        counter.work()
        memo.get(len(node), lambda: in_parallel(lambda _: counter.work(), range(3), 3))
        with Jobs() as jobs:
            started = [jobs.start(visit, each) for each in node[:2]]
            counts = [*in_parallel(visit, node[2:], 4), *results_of(started)]
        counter.work()
        return 1 + sum(counts)

    with limit_jobs(limit):
        assert visit(tree) == size(tree)
    assert counter.most <= limit


def test_with_one_slot_a_job_and_its_own_jobs_end_before_the_next_begins():
    order = []

    def stage(name):
        order.append(name)
        with Jobs() as jobs:
            for number in "12":
                jobs.start(order.append, name + number).result()

    with limit_jobs(1), Jobs() as jobs:
        results_of([jobs.start(stage, name) for name in "ab"])
    assert order == ["a", "a1", "a2", "b", "b1", "b2"]


def test_jobs_do_run_side_by_side():
    barrier = threading.Barrier(3, timeout=60)
    with limit_jobs(3):
        assert sorted(in_parallel(lambda _: barrier.wait(), range(3))) == [0, 1, 2]


def test_an_error_cancels_the_other_jobs():
    with pytest.raises(ZeroDivisionError), limit_jobs(2), Jobs() as jobs:
        results_of([endless := jobs.start(until_cancelled), jobs.start(divmod, 1, 0)])
    assert isinstance(endless.future.exception(), CancelledError)


def test_no_item_is_begun_after_an_error():
    seen = []
    with pytest.raises(ZeroDivisionError), limit_jobs(1):
        in_parallel(lambda item: seen.append(1 / item), [1, 0, 2])
    assert seen == [1]


def test_a_value_is_still_made_if_the_job_that_began_it_is_cancelled():
    memo, begun = Memo(), threading.Event()
    with limit_jobs(4), Jobs() as outer:
        with Jobs() as inner:
            inner.start(memo.get, "key", lambda: (begun.set(), until_cancelled()))
            assert begun.wait(60)
            other = outer.start(memo.get, "key", lambda: "made")
            time.sleep(0.05)
        assert other.result() == "made"
