"""The time that one suite may take."""

import math
import time

DEFAULT_BUDGET = 600
"""The seconds for a suite that tftool runs by itself, and for a dependent's."""


class Budget:
    """It starts when it is made, and covers installing, running and running again."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds = seconds or math.inf
        self._end = time.monotonic() + self.seconds

    @property
    def left(self) -> float:
        return max(0, self._end - time.monotonic())

    def share(self, part: float) -> "Budget":
        """Return a budget that starts now, with a part of the time that is left."""
        return Budget(max(self.left * part, 1e-9))

    @property
    def is_nearly_used(self) -> bool:
        """Whether the last third has begun, which is kept for examining failures."""
        return self.left < self.seconds / 3
