"""Turning Ctrl-C and its kin into one `KeyboardInterrupt` in the main thread."""

import os
import signal
import threading

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def interrupt_on_signals() -> None:
    for signum in _SIGNALS:
        if signum != signal.SIGHUP or signal.getsignal(signum) != signal.SIG_IGN:  # nohup
            signal.signal(signum, _interrupt)
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    threading.Thread(target=_wake_main_thread, args=[reader], daemon=True).start()


def _interrupt(signum: int, frame: object) -> None:
    """Unwind, which stops children and removes files. A second signal must not cut that short."""
    for ignored in _SIGNALS:
        signal.signal(ignored, lambda *_: None)
    raise KeyboardInterrupt


def _wake_main_thread(reader: int) -> None:
    """Any thread may be handed the signal, and the main one would then sleep on in its lock."""
    while (signum := os.read(reader, 1)[0]) not in _SIGNALS:
        pass
    signal.pthread_kill(threading.main_thread().ident or 0, signum)
