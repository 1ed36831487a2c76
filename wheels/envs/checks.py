"""The checks that several steps of an install report."""

from tftool.checks import define

COMPATIBLE = define(
    "install.compatible",
    """Each chosen Python has a wheel that fits it.

    A wheel fits if its tags and its `Requires-Python` admit that Python on this machine. A Python
    that no wheel fits fails. A wheel that fits none of the Pythons is reported as skipped, and is
    still audited.

    Fix: Choose another interpreter with --python, or test on the wheel's own platform.
    """,
)
INSTALL = define(
    "install.wheel",
    """The wheel installs in a new venv, with its dependencies.

    This is the first thing that every user does. When it passes, the result's detail lists the
    packages that were installed with the wheel.

    Fix: The installer's output says what it objects to.
    """,
)
