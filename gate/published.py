"""Whether the index would refuse a release's files because it has others under their names."""

from tftool.errors import MachineError
from tftool.results import Result
from tftool.wheels.acquire.download import already_published
from tftool.wheels.archive.wheel import project_name
from tftool.wheels.compare.previous import VERSION
from tftool.wheels.envs.context import RunContext
from tftool.wheels.targets import Release


def check_unpublished(release: Release, context: RunContext) -> list[Result]:
    """Fail each file whose name the index has given to other contents."""
    if release.published_files:
        return []
    try:
        taken = already_published(release.files, context)
    except MachineError as error:  # a release needs no index in order to be sound
        return [VERSION.skipped("index", f"It is not known whether this is published. {error}")]
    return [
        VERSION.failed(
            project_name(path),
            "The index has this version already, with other contents.",
            artifact=path.name,
        )
        for path in taken
    ]
