"""The checks that several parts of the smoke stage report."""

from tftool.checks import define
from tftool.policy import WARN

TEST = define(
    "smoke.test",
    """A bats test passes on the installed wheel.

    The subject is the test's title. A test also fails if it crashes, takes longer than
    `--timeout`, or could not run because its file failed before it.

    Fix: Read the test's output, and run it alone with the command that repeats it.
    """,
)
NEVER_SEEN = "bats never saw some of a file's tests"
SUITE = define(
    "smoke.suite",
    """Each suite loads and runs to its end.

    bats can end with status 0 although tests never ran. This check fails for a file that does not
    load, a failed hook such as `setup_file`, and a suite without a `.bats` file. As a skip, it
    names a suite or tests that were left out.

    Fix: Correct the file or the hook that the subject names.
    """,
    {NEVER_SEEN: WARN},
)
NO_STAGE_RAN = "no stage of a gate had anything to check"
RAN = define(
    "smoke.ran",
    """At least one test ran.

    A run in which every test was skipped, or none was chosen, says nothing about the wheel.

    Fix: See what --suite, --tags and --filter choose with `tftool smoke --list`.
    """,
    {NO_STAGE_RAN: WARN},
)

LOADING_CHECKS = ("smoke.import", "smoke.script", "smoke.entry-point")
