"""Turning a fork of the server into the process that `python ARGUMENTS` would have been."""

from __future__ import annotations

import atexit
import builtins
import fcntl
import gc
import io
import os
import signal
import stat
import sys
import types
from contextlib import suppress
from typing import Any, NoReturn

from .ending import exit_like
from .preload import Preloaded
from .reaping import C_LIBRARY
from .request import MAX_DESCRIPTORS, Request, open_descriptors

_CANNOT_FLUSH = 120
_forgotten: list[types.ModuleType] = []


def understands(arguments: list[str]) -> bool:
    """Return whether a fork can run these arguments. Interpreter options need a real start."""
    first = arguments[0] if arguments else "-"
    if first in ("-c", "-m"):
        return len(arguments) > 1
    return first == "-" or not (first.startswith("-") or first.endswith((".pyc", ".pyz", ".zip")))


def run(request: Request, descriptors: list[int], preloaded: Preloaded) -> NoReturn:
    """Take over the caller's files and settings, run its command line, and exit."""
    _inherit_files(request, descriptors)
    _inherit_settings(request, preloaded)
    _forget_exit_handlers()
    _replay_output_on_import(preloaded)
    _forget_own_imports(preloaded)
    if hasattr(sys, "orig_argv"):
        sys.orig_argv[1:] = request.arguments
    sys.modules["__main__"] = types.ModuleType("__main__")
    status = 0
    try:
        _execute(request.arguments or [""], sys.modules["__main__"])
    except BaseException as error:
        status = _report(error)
    exit_like(status if _finalize() else _CANNOT_FLUSH)


def _forget_own_imports(preloaded: Preloaded) -> None:
    """Unload the modules that only the server imported, so that a missing import still fails."""
    for name in sys.modules.keys() - preloaded.imported:
        module = sys.modules.pop(name)
        _forgotten.append(module)
        parent, _, attribute = name.rpartition(".")
        if parent in preloaded.imported and getattr(sys.modules[parent], attribute, 0) is module:
            delattr(sys.modules[parent], attribute)


def _inherit_files(request: Request, received: list[int]) -> None:
    os.fchdir(received[0])
    moved = [fcntl.fcntl(old, fcntl.F_DUPFD, MAX_DESCRIPTORS) for old in received[1:]]
    for descriptor in received:
        os.close(descriptor)
    for descriptor in open_descriptors():
        if descriptor > 2 and descriptor not in moved:
            _unshare_offset(descriptor)
    for target, descriptor in zip(request.descriptors, moved):
        os.dup2(descriptor, target)
        os.close(descriptor)
    # The stream objects stay, since the package may hold on to them.
    if os.isatty(1):
        sys.__stdout__.reconfigure(line_buffering=True)  # type: ignore[union-attr]


def _unshare_offset(descriptor: int) -> None:
    """Reopen a file that the import left open, so that reading it does not affect other tests."""
    with suppress(OSError):
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            own = os.open(f"/proc/self/fd/{descriptor}", fcntl.fcntl(descriptor, fcntl.F_GETFL))
            os.lseek(own, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
            os.dup2(own, descriptor, inheritable=False)
            os.close(own)


def _inherit_settings(request: Request, preloaded: Preloaded) -> None:
    before, after = preloaded.environment, preloaded.environment_after
    set_by_import = {name: value for name, value in after.items() if before.get(name) != value}
    os.environ.clear()
    os.environ.update({**request.environment, **set_by_import})
    os.umask(request.umask)
    for signum in request.ignored_signals:
        signal.signal(signum, signal.SIG_IGN)


def _forget_exit_handlers() -> None:
    """Drop the exit handlers that the import registered. The server runs them at the end."""
    atexit._clear()
    # These register once for all their users, so they need registering again.
    if weakref := sys.modules.get("weakref"):
        weakref.finalize._registered_with_atexit = False
        for finalizer in list(weakref.finalize._registry):
            finalizer.atexit = False
    if logging := sys.modules.get("logging"):
        atexit.register(logging.shutdown)
    if multiprocessing := sys.modules.get("multiprocessing.util"):
        atexit.register(multiprocessing._exit_function)


def _replay_output_on_import(preloaded: Preloaded) -> None:
    """Print the import's output again when the test imports the package."""
    if not any(preloaded.output.values()):
        return
    original = builtins.__import__
    packages = {module.partition(".")[0] for module in preloaded.modules}

    def replaying(name: str, *arguments: Any, **keywords: Any) -> types.ModuleType:
        if name.partition(".")[0] in packages and builtins.__import__ is replaying:
            builtins.__import__ = original
            sys.stdout.flush()
            for stream, output in preloaded.output.items():
                os.write(stream, output)
        return original(name, *arguments, **keywords)

    builtins.__import__ = replaying


def _execute(arguments: list[str], main: types.ModuleType) -> None:
    vars(main).update(__builtins__=builtins, __annotations__={})
    first, *rest = arguments
    if first == "-m":
        sys.argv, sys.path[0] = [first, *rest[1:]], os.getcwd()
        __import__("runpy")._run_module_as_main(rest[0])
        return
    source: str | bytes
    if first == "-c":
        sys.argv, filename, source = [first, *rest[1:]], "<string>", rest[0]
    elif first in ("", "-"):
        sys.argv, filename, source = arguments, "<stdin>", sys.stdin.buffer.read()
        main.__file__ = filename
    else:
        sys.argv, filename, source = arguments, os.path.abspath(first), _read_script(arguments)
        main.__file__, sys.path[0] = filename, os.path.dirname(os.path.realpath(first))
    exec(compile(source, filename, "exec", dont_inherit=True), vars(main))


def _read_script(arguments: list[str]) -> bytes:
    try:
        with open(arguments[0], "rb") as file:
            return file.read()
    except OSError:
        os.execv(sys.executable, [sys.executable, *arguments])  # a folder to run, or its error


def _report(error: BaseException) -> int:
    """Print what Python would for an uncaught exception, and give its exit status."""
    if isinstance(error, SystemExit):
        if error.code is None or isinstance(error.code, int):
            return (error.code or 0) & 0xFF
        print(error.code, file=sys.stderr)
        return 1
    trace = error.__traceback__
    while trace and trace.tb_frame.f_code.co_filename == __file__:
        trace = trace.tb_next
    sys.excepthook(type(error), error.with_traceback(trace), trace)
    return -signal.SIGINT if isinstance(error, KeyboardInterrupt) else 1


def _finalize() -> bool:
    """Do what Python does at exit, except the slow teardown. Return False if stdout fails."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    _flush_files()
    sys.modules.pop("__main__", None)
    gc.collect()
    _flush_files()
    flushed = [_flush(stream) for stream in (sys.stdout, sys.stderr, sys.__stdout__)]
    if C_LIBRARY:
        C_LIBRARY.fflush(None)  # what native code has printed
    return all(flushed)


def _flush_files() -> None:
    for each in gc.get_objects():  # of this process only: the server's are frozen
        if issubclass(type(each), (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)):
            _flush(each)


def _flush(stream: Any) -> bool:
    try:
        stream.flush()
    except OSError:
        return False
    except Exception:  # it is closed, or no stream
        pass
    return True
