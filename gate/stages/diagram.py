"""The stage that checks the project's configured diagrams."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from tftool.config import Config
from tftool.diagrams.inputs import DiagramProject, StageBox
from tftool.diagrams.output import DiagramFile
from tftool.diagrams.run import make_diagrams
from tftool.gate.stages.inputs import StageInputs
from tftool.outcome import Outcome, skipped_stage
from tftool.results import Attachment
from tftool.text import printable

_LARGEST_PICTURE = 2 * 1024**2


def check_diagrams(
    inputs: StageInputs, stage_boxes: Callable[[Config], Sequence[StageBox]]
) -> Outcome:
    """Fail each diagram that is stale, and attach the pictures for the HTML report."""
    config, home, projects = inputs.config, inputs.release.target.home, inputs.projects
    outcome = _check(config, home, inputs, stage_boxes)
    is_home_of_a_member = any(
        m.target.home.resolve() == projects.home.resolve() for m in projects.members
    )
    if inputs.is_first and not is_home_of_a_member:
        outcome += _check(projects.config, projects.home, inputs, stage_boxes)
    return outcome


def _check(
    config: Config,
    home: Path,
    inputs: StageInputs,
    stage_boxes: Callable[[Config], Sequence[StageBox]],
) -> Outcome:
    diagrams = config.diagram
    if inputs.why_files_do_not_apply or not diagrams:
        reason = inputs.why_files_do_not_apply or "No diagram is configured."
        return skipped_stage("diagram", reason, no_gap=not diagrams)
    project = DiagramProject(
        config=config,
        home=home,
        stage_boxes=stage_boxes,
        progress=inputs.context.progress,
        own_wheel=inputs.own_wheel if config is inputs.config else None,
    )
    outcome = make_diagrams(diagrams, project, check=True)
    pictures = []
    for diagram in diagrams:
        path = home / diagram.output
        is_small = os.path.isfile(path) and path.stat().st_size <= _LARGEST_PICTURE
        if is_small and (url := DiagramFile(path).preview()):
            pictures.append(Attachment("diagram", printable(diagram.output), url))
    return outcome + Outcome(attachments=tuple(pictures))
