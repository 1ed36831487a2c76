"""Reading parts of a file on a server, such as the list of a large wheel's members."""

import io

import httpx2

from tftool.tasks import raise_if_cancelled
from tftool.wheels.envs.index.transport import with_retries

_BLOCK = 512 * 1024
_MOST_WITHOUT_RANGES = 100 * 1024**2


class RemoteFile(io.RawIOBase):
    """A file that fetches only the blocks that are read.

    A server that ignores ranges sends all of it. Reading then raises `OSError` if that is too much.
    """

    def __init__(self, client: httpx2.Client, url: str) -> None:
        self._client, self._url = client, url
        self._blocks: dict[int, bytes] = {}
        self._position = self._size = 0
        self._block(0)

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        self._position = end = self._size if size < 0 else min(start + size, self._size)
        blocks = map(self._block, range(start // _BLOCK, (end - 1) // _BLOCK + 1))
        return b"".join(blocks)[start % _BLOCK :][: max(0, end - start)]

    def _block(self, number: int) -> bytes:
        if number not in self._blocks:
            with_retries(self._url, lambda: self._fetch(number))
        return self._blocks.get(number, b"")

    def _fetch(self, number: int) -> None:
        wanted = f"bytes={number * _BLOCK}-{(number + 1) * _BLOCK - 1}"
        headers = {"Accept-Encoding": "identity", "Range": wanted}
        with self._client.stream("GET", self._url, headers=headers) as reply:
            reply.raise_for_status()
            if reply.status_code == 206:
                self._size = int(reply.headers.get("Content-Range", "").rpartition("/")[2])
                self._blocks[number] = reply.read()
                return
            for count, block in enumerate(reply.iter_raw(_BLOCK)):
                raise_if_cancelled()
                self._blocks[count], self._size = block, count * _BLOCK + len(block)
                if (
                    max(self._size, int(reply.headers.get("Content-Length", 0)))
                    > _MOST_WITHOUT_RANGES
                ):
                    raise OSError("the server does not send parts of a file")
