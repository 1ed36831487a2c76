"""Opening a client for the index, without importing its libraries until one is needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tftool.wheels.envs.index.settings import Index

if TYPE_CHECKING:
    from tftool.wheels.envs.index.client import IndexClient


@contextmanager
def connect_to_index(index: Index) -> Iterator["IndexClient"]:
    """Open a client for the index. Whatever keeps it from reading one is a `MachineError`."""
    # Its libraries take 0.15 s to import, and a run on local files never needs them.
    from tftool.wheels.envs.index.client import IndexClient  # noqa: PLC0415
    from tftool.wheels.envs.index.transport import open_client  # noqa: PLC0415

    with open_client(index) as client:
        yield IndexClient(client, index)
