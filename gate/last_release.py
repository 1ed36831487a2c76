"""The release that the gate compares a checkout with, when nobody has named one."""

from packaging.requirements import Requirement
from packaging.version import Version

from tftool.errors import MachineError
from tftool.git import Git
from tftool.release_notes.markup.links import web_address
from tftool.release_notes.sources.history import versions_in_tags
from tftool.results import CheckFailedError
from tftool.wheels.archive.wheel import ZIP_ERRORS, Wheel
from tftool.wheels.compare.previous import PreviousRelease
from tftool.wheels.envs.context import RunContext
from tftool.wheels.envs.index.connect import connect_to_index
from tftool.wheels.envs.interpreters import Interpreter
from tftool.wheels.targets import Release, Target, obtain

_NAME_IT = "To compare with a release, pass --previous."


def fetch_own_last_release(
    new: Release, interpreter: Interpreter, context: RunContext
) -> PreviousRelease:
    """Get the last release from the index, but only if it is provably this project's.

    A stranger may own the project's name there, and the gate would run that release's code.
    """

    def none(reason: str) -> PreviousRelease:
        return PreviousRelease(Release(new.target), why_none=reason)

    git, wheel = Git(new.target.home), new.wheels[0]
    tags = git.maybe("tag").split()
    tagged = versions_in_tags(tags, wheel.name, context.config.notes.tag_prefix).values()
    urls = git.maybe("config", "--get-regexp", r"^remote\..*\.url$").split()[1::2]
    remotes = {address.lower() for address in map(web_address, urls) if address}
    if not (tagged or remotes):
        if git.obstacle():
            return none(f"git cannot read this checkout's tags. {_NAME_IT}")
        return none(f"No git tag or remote shows which releases are this project's. {_NAME_IT}")
    try:
        with connect_to_index(context.index) as client:
            file = client.best(Requirement(f"{wheel.name}<{wheel.version.public}"), interpreter)
            if not file:
                return none("The index has no earlier release.")
            last = f"{wheel.name}=={file.version}"
            is_tagged = Version(str(file.version)) in tagged
            may_be_named = bool(remotes) and file.link.is_wheel
            if not (is_tagged or (may_be_named and _names_one_of(remotes, client.peek(file)))):
                return none(
                    f"{last} may be a stranger's: it has no tag here, and does not name this "
                    f"repository. If it is yours, pass --previous auto."
                )
        old = obtain(Target("requirement", last), [interpreter], context)
    except (MachineError, CheckFailedError, *ZIP_ERRORS) as error:
        return none(f"The last release could not be fetched. {error}")
    if old.errors:
        return none(f"{last} cannot be used: {old.errors[0].message}")
    return PreviousRelease(old)


def _names_one_of(repositories: set[str], wheel: Wheel) -> bool:
    metadata = wheel.metadata
    urls = [metadata.get("home_page", ""), *metadata.get("project_urls", {}).values()]
    return any(web_address(url).lower() in repositories for url in urls)
