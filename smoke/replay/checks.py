"""What the replay can report, and what of that blocks."""

from tftool.checks import define
from tftool.policy import FAIL, ONLY_WARNS, OTHERWISE, PASS, WARN

TEST_ASKS = "a test that passes now, and fails on the previous release, makes such a call"
NOTES_NAME_IT = "the notes name the function"
TEST_REMOVED = "only a removed test makes such a call, and it returns or is refused on purpose"
UNUSUAL = "an argument is of a kind that neither the tests nor the annotations have there"
MADE_UP = "no test or example calls the function, so it may not be meant for users"
ONLY_DATA = "only data changed: the call runs no changed function, and no compiled code differs"
UNFINISHED = "not all the changed tests ran, so one of them may ask for the change"
NEAR_ASKED = "a test asks for another change in a function that the call runs"
REFUSES = "the wheel raises on purpose, and this is no patch release or no test makes that call"
NO_PATCH = "this is not a patch release, such as 1.4.2 after 1.4.1"
NO_VALUE = "the call is only refused in another way, or no longer, or gives a new warning"
UNREAD = "it shows only in an attribute that no test or example reads, or in less being shared"
NO_SUCH_FILE = "no test makes the call, and it misses the very path that it was given"
NOT_CONFIRMED = "this machine cannot confine calls, so the witness was not run by itself"
PICKLE = "it starts with a pickle that the previous release wrote"
LOST_NAME = "it fails on a name or a parameter that is gone, which the stage `diff` judges"

CRASH = define(
    "replay.crash",
    """A call that returned on the previous release does not raise, hang or end Python now.

    The calls are those of the tests and the examples, and others near them. Some start with the
    files that the previous release wrote. The subject is the public function.
    The witness runs by itself: it passes before, and fails now.

    Fix: Run the witness, and restore the behaviour. If the change is meant, add a test for it.
    """,
    {
        TEST_ASKS: PASS,
        NOTES_NAME_IT: WARN,
        TEST_REMOVED: WARN,
        UNUSUAL: WARN,
        PICKLE: WARN,
        MADE_UP: WARN,
        REFUSES: WARN,
        NO_SUCH_FILE: WARN,
        NOT_CONFIRMED: WARN,
        OTHERWISE: FAIL,
    },
)
RESULT = define(
    "replay.result",
    """A call gives what it gave on the previous release, and leaves its objects the same.

    Every bug fix changes some behaviour, so a change that a test or the notes ask for does not
    block. Numbers and arrays are compared within a tolerance of 0.001%.

    Fix: Run the witness, and restore the behaviour. If the change is meant, add a test for it.
    """,
    {
        TEST_ASKS: PASS,
        NOTES_NAME_IT: WARN,
        TEST_REMOVED: WARN,
        PICKLE: WARN,
        MADE_UP: WARN,
        NO_PATCH: WARN,
        NO_VALUE: WARN,
        UNREAD: WARN,
        NEAR_ASKED: WARN,
        ONLY_DATA: WARN,
        UNFINISHED: WARN,
        NOT_CONFIRMED: WARN,
        OTHERWISE: FAIL,
    },
)
COST = define(
    "replay.cost",
    """A call does not take ten times the work that it took on the previous release.

    The work is a count of Python's calls, and of the lines run in changed functions. So it does not
    depend on how busy the machine is.

    Fix: Profile the witness on both releases.
    """,
    ONLY_WARNS,
)
EXAMPLE = define(
    "replay.example",
    """An example in this release's README, docs or docstrings that ran before still runs.

    The subject is the file and the line. What the example prints is not compared.

    Fix: Restore the behaviour, or correct the example.
    """,
    {LOST_NAME: WARN, REFUSES: WARN, OTHERWISE: FAIL},
)
UNREACHED = define(
    "replay.unreached",
    """A call ran the changed lines of a function.

    This result is a skip. It names a changed function about which the replay can say nothing.

    Fix: Add a test or an example that reaches it through the public API.
    """,
)
CALLS = define(
    "replay.calls",
    """Calls were gathered, and made on both releases.

    The result says how many, where they came from, and how many changed functions they reached. A
    skip names what was left out, such as the calls that remained when the budget ended. If no call
    at all was made, `tftool replay` fails.

    Fix: Raise --budget, or ship the tests in the sdist.
    """,
)
