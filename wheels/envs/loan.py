"""Who has one of the run's venvs at the moment."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tftool.wheels.envs.venv import Venv


class Loan:
    """Lends a venv to one job, or to several that all agree to share it."""

    def __init__(self, venv: Venv) -> None:
        self._venv, self._lock = venv, threading.Lock()
        self._borrowers = 0
        self._is_shared = self._was_used = False

    @contextmanager
    def borrow(self, *, may_share: bool) -> Iterator[bool]:
        """Yield whether the caller has the venv. Nobody gets one in which a job has left files."""
        with self._lock:
            if self._borrowers:
                is_lent = may_share and self._is_shared
            else:
                is_lent = not (self._was_used and self._venv.has_added_files())
                self._is_shared, self._was_used = may_share, True
            self._borrowers += is_lent
        try:
            yield is_lent
        finally:
            with self._lock:
                self._borrowers -= is_lent
