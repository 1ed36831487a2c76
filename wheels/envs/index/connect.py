"""Opening a client for the index, without importing its libraries until one is needed."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from tftool.wheels.envs.index.settings import Index

if TYPE_CHECKING:
    from tftool.wheels.envs.index.client import IndexClient


def connect_to_index(index: Index) -> AbstractContextManager["IndexClient"]:
    """Open a client for the index. Its errors become `MachineError`."""
    # Its libraries take 0.15 s to import, and a run on local files never needs them.
    from tftool.wheels.envs.index.client import connect  # noqa: PLC0415

    return connect(index)
