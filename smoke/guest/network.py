"""A Linux network namespace that has only loopback."""

from __future__ import annotations

import ctypes
import os
import sys

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def join(descriptors: list[int]) -> None:
    """Enter the namespaces that these open descriptors stand for."""
    for descriptor in descriptors:
        _call("setns", descriptor, 0)
        os.close(descriptor)


def main() -> None:
    """Create the namespaces, print their names or the error, and wait until stdin closes."""
    try:
        reply = " ".join(_unshare())
        _raise_loopback()
    except OSError as error:
        reply = str(error.strerror)
    print(f"reply: {reply}", flush=True)
    sys.stdin.read()


def _unshare() -> list[str]:
    try:
        _call("unshare", _CLONE_NEWNET)
        return ["net"]
    except PermissionError:
        pass
    # An ordinary user may have one inside a user namespace, and stays the same user there.
    user, group = os.geteuid(), os.getegid()
    _call("unshare", _CLONE_NEWUSER | _CLONE_NEWNET)
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, content in maps.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(content)
    return ["user", "net"]


def _raise_loopback() -> None:
    import _socket  # `socket` takes as long to import as Python does to start
    import fcntl
    import struct

    fcntl.ioctl(_socket.socket(), _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _call(function: str, *arguments: int) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


if __name__ == "__main__":
    main()
