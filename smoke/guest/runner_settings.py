"""Django's settings, for a project whose test runner passes them to `settings.configure`.

Importing this module runs that script, as far as that call.
"""

from __future__ import annotations

import os
import runpy
import sys
from unittest import mock


class _Configured(BaseException):
    """Ends the script. Its argument is the settings."""


def _stop(*defaults: object, **settings: object) -> None:
    raise _Configured(settings)


_script = os.environ["TFTOOL_DJANGO_RUNNER"]
try:
    with mock.patch("django.conf.LazySettings.configure", _stop):  # noqa: SIM117
        with mock.patch.object(sys, "argv", [_script]):
            runpy.run_path(_script, run_name="__main__")
except _Configured as _stopped:
    globals().update(_stopped.args[0])
