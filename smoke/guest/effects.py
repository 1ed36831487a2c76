"""Watches what a witness does beyond its own process, since its reader will run it unconfined."""

from __future__ import annotations

import os
import sys
from typing import Any

_ON_ONE_PATH = {"os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod", "os.chown"}
_ON_ONE_PATH |= {"os.utime", "shutil.rmtree"}
_ON_TWO_PATHS = {"os.rename", "os.link", "os.symlink"}
_ON_OTHERS = {"os.kill", "os.killpg", "os.system", "os.exec", "os.posix_spawn", "subprocess.Popen"}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_LOCAL_SOCKET = 1


class Effects:
    """It sees what Python audits, and so not what compiled code does by itself."""

    def __init__(self, folder: str) -> None:
        self._folder = os.path.join(os.path.realpath(folder), "")
        self.writes_in_folder = self.reaches_outside = False
        sys.addaudithook(self._on_event)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _ON_OTHERS or (event == "socket.__new__" and arguments[1] != _LOCAL_SOCKET):
            self.reaches_outside = True
        elif event in _ON_TWO_PATHS:
            self._on_paths(*arguments[:2])
        elif event in _ON_ONE_PATH or (event == "open" and arguments[2] & _WRITING):
            self._on_paths(arguments[0])

    def _on_paths(self, *paths: Any) -> None:
        named = (os.path.realpath(os.fsdecode(each)) for each in paths if not isinstance(each, int))
        for path in set(named) - {os.devnull}:
            self.writes_in_folder = True
            self.reaches_outside |= not os.path.join(path, "").startswith(self._folder)
