"""The decorators that make a function an audit rule. Its docstring explains the check."""

from collections.abc import Sequence

from tftool.checks import Finding, RuleSet
from tftool.wheels.archive.wheel import Wheel
from tftool.wheels.audit.scan import Scan

rule = RuleSet[Scan, Finding]("tftool.wheels.audit.rules")
"""For a rule that judges one wheel."""

release_rule = RuleSet[Sequence[Wheel], Finding]("tftool.wheels.audit.rules")
"""For a rule that judges all the wheels of one release together, if there are several."""

plug_in_rule = RuleSet[Scan, Finding]()
"""Holds the rules of other packages. They use `tftool.extend`."""
