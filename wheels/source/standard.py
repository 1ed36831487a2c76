"""Which Pythons and which systems have a module of the standard library."""

import re
import sys

from tftool.wheels.archive.modules import parents

NEWEST_MINOR = 15
"""The newest Python 3 that these tables know."""

_ADDED_IN = {
    7: "contextvars dataclasses importlib.resources",
    8: "importlib.metadata multiprocessing.shared_memory",
    9: "graphlib zoneinfo",
    11: "importlib.resources.abc tomllib wsgiref.types",
    13: "dbm.sqlite3",
    14: "annotationlib compression concurrent.interpreters string.templatelib",
    15: "math.integer profiling",
}
_REMOVED_IN = {
    0: "BaseHTTPServer ConfigParser Cookie HTMLParser Queue SimpleHTTPServer SocketServer StringIO"
    " Tkinter UserDict __builtin__ _winreg cPickle cStringIO commands cookielib copy_reg"
    " htmlentitydefs httplib urllib2 urlparse xmlrpclib",
    9: "_dummy_thread dummy_threading",
    10: "formatter parser symbol",
    11: "binhex",
    12: "asynchat asyncore distutils imp smtpd",
    13: "aifc audioop cgi cgitb chunk crypt imghdr lib2to3 mailcap msilib nis nntplib ossaudiodev"
    " pipes sndhdr spwd sunau telnetlib tkinter.tix uu xdrlib",
    15: "sre_compile sre_constants sre_parse",
}
ADDED = {name: minor for minor, names in _ADDED_IN.items() for name in names.split()}
"""The first Python 3 that has a module."""
REMOVED = {name: minor for minor, names in _REMOVED_IN.items() for name in names.split()}
"""The first Python 3 that no longer has a module."""

UNIX_ONLY = frozenset(
    {
        *("crypt", "curses", "fcntl", "grp", "nis", "posix", "pty", "pwd", "readline"),
        *("resource", "spwd", "syslog", "termios", "tty"),
    }
)

_WINDOWS_AND_BSD_NAMES = {
    "ctypes": r"WinDLL|windll|OleDLL|oledll|HRESULT|WINFUNCTYPE|WinError|FormatError"
    r"|\w+[Ll]ast_?[Ee]rror",
    "select": r"kqueue|kevent|KQ_\w+|devpoll",
    "os": r"startfile|l?chflags|lchmod|[gs]et_handle_inheritable|add_dll_directory"
    r"|O_(BINARY|TEXT|NOINHERIT|EVTONLY)",
    "subprocess": r"START\w+|CREATE_\w+|DETACHED_PROCESS|SW_HIDE|\w+_PRIORITY_CLASS",
    "sys": r"getwindowsversion|winver",
    "signal": r"CTRL_\w+|SIGBREAK",
    "asyncio": r"\w*Proactor\w+|Windows\w+",
}
_WITH_FLAGS_OF_THE_SYSTEM = (
    "errno",
    "fcntl",
    "mmap",
    "os",
    "resource",
    "signal",
    "socket",
    "ssl",
    "stat",
    "termios",
    "time",
)
ONLY_ON_OTHER_SYSTEMS = re.compile(
    "NameError: name 'WindowsError'|ImportError: win32 only"
    + "".join(
        rf"|ImportError: cannot import name '({names})' from '{module}'"
        rf"|AttributeError: module '{module}' has no attribute '({names})'"
        for module, names in _WINDOWS_AND_BSD_NAMES.items()
    )
)
"""Matches the error for a standard name that only Windows, macOS or a BSD has."""


def is_standard(module: str) -> bool:
    """Return whether some Python has this module, or the package that holds it."""
    package = module.partition(".")[0]
    return package in sys.stdlib_module_names or package in ADDED or package in REMOVED


def is_of_other_systems(path: str) -> bool:
    """Return whether a standard name that Linux lacks may be another system's, or be set later."""
    module, _, name = path.rpartition(".")
    is_set_at_run_time = module in ("sys", "builtins", "__main__")
    is_a_flag = name.isupper() and module in _WITH_FLAGS_OF_THE_SYSTEM
    return (
        is_set_at_run_time
        or is_a_flag
        or bool(re.fullmatch(_WINDOWS_AND_BSD_NAMES.get(module, ""), name))
    )


def added_or_removed(path: str) -> str:
    """Return the standard module in a dotted path that only some Pythons have, or ""."""
    names = reversed([*parents(path), path])
    return next((name for name in names if name in ADDED or name in REMOVED), "")


def is_in_python(module: str, minor: int) -> bool:
    """Return whether Python 3.`minor` has a standard module."""
    return ADDED.get(module, 0) <= minor < REMOVED.get(module, sys.maxsize)


def how_to_do_without(module: str) -> str:
    """Return the hint for code that needs a standard module, or a name in one, and lacks it."""
    if (name := added_or_removed(module)) in ADDED:
        return f"{name} is new in Python 3.{ADDED[name]}. Raise `requires-python`, or fall back."
    if name:
        return f"{name} left the standard library in Python 3.{REMOVED[name]}. Replace it."
    return (
        "It belongs to the standard library, but not on this Python or this system. "
        "Guard the import, or correct `requires-python`."
    )
