"""Takes from a process, for good, the means to harm the machine. It needs no privileges.

Landlock lets it write in one folder only. A seccomp filter refuses what Landlock does not cover.
"""

from __future__ import annotations

import ctypes
import errno
import os
import struct
import sys

_PROCESSORS = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
"""Each one's column in the tables below, and its name in a seccomp filter."""
_SIGNALLING = {"kill": (62, 129), "tgkill": (234, 131)}
"""A process may still signal itself, as `abort()` does."""
_REFUSED = {
    "socket": (41, 198),
    "connect": (42, 203),
    "io_uring_setup": (425, 425),
    "tkill": (200, 130),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "pidfd_send_signal": (424, 424),
    "setpriority": (141, 140),
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "chown": (92, None),
    "lchown": (94, None),
    "fchown": (93, 55),
    "fchownat": (260, 54),
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "utimensat": (280, 88),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
    "removexattrat": (466, 466),
    "shmctl": (31, 195),
    "semctl": (66, 191),
    "msgctl": (71, 187),
    "keyctl": (250, 219),
}

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _TRUNCATE = 1 << 1, 1 << 14
_ALL_WRITING = _WRITE_FILE | sum(1 << right for right in range(4, 15))
_FIRST_WITH_TRUNCATE = 3
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _CAPABILITIES_3 = 22, 38, 0x20080522
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _DENY = 0x7FFF0000, 0x00050000 | errno.EPERM
_X32_CALLS = 0x40000000


def confine(folder: str) -> None:
    """Confine this thread and all that it starts. Raise `OSError` if this machine cannot."""
    is_known = sys.platform == "linux" and os.uname().machine in _PROCESSORS
    if not (is_known and sys.maxsize > 2**32):
        raise OSError("that needs Linux on x86-64 or 64-bit Arm")
    if _library().syscall(_CREATE_RULESET, None, 0, 1) < _FIRST_WITH_TRUNCATE:
        raise OSError("that needs Linux 6.2 or newer, with Landlock turned on")
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _write_only_in(folder)
    _call("capset", struct.pack("Ii", _CAPABILITIES_3, 0), bytes(24))  # root gives up its rights
    _filter_system_calls()


def _write_only_in(folder: str) -> None:
    ruleset = _call("syscall", _CREATE_RULESET, struct.pack("Q", _ALL_WRITING), 8, 0)
    for path, rights in ((folder, _ALL_WRITING), (os.devnull, _WRITE_FILE | _TRUNCATE)):
        descriptor = os.open(path, os.O_PATH)
        _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _filter_system_calls() -> None:
    column, processor = _PROCESSORS[os.uname().machine]
    allow, deny = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _DENY)
    # An instruction is its operation, how many to skip if true, how many if false, and a value.
    program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, processor), deny]
    program += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _X32_CALLS), deny]
    for number in filter(None, (numbers[column] for numbers in _REFUSED.values())):
        program += [(_IF_EQUAL, 0, 1, number), deny]
    for numbers in _SIGNALLING.values():
        program += [(_IF_EQUAL, 0, 4, numbers[column]), (_LOAD, 0, 0, 16)]
        program += [(_IF_EQUAL, 0, 1, os.getpid()), allow, deny]
    program.append(allow)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in program))
    _call("prctl", _PR_SET_SECCOMP, 2, struct.pack("HP", len(program), ctypes.addressof(code)))


def _library() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes) -> int:
    values = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_library(), function)(*values)
    if result < 0:
        raise OSError(f"the system refused it ({os.strerror(ctypes.get_errno())})")
    return result


def answer(question: object) -> str:
    """As a probe: say why this machine cannot confine a process, or return ""."""
    try:
        confine(os.getcwd())
    except OSError as error:
        return f"others must be confined, and {error}"
    return ""
