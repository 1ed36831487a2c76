"""The installed dependencies against the wheel's requirements."""

from tftool.results import Result
from tftool.smoke.anywheel.registry import any_wheel_test
from tftool.smoke.probes.context import SmokeContext
from tftool.wheels.envs.consistency import check_dependencies


@any_wheel_test("Dependencies are consistent", tags=["core"], needs_import=False)
def dependencies(context: SmokeContext) -> list[Result]:
    """Check that the venv meets every requirement of the wheel and of its dependencies."""
    return check_dependencies(context.sandbox.venv, context.wheel.name, context.config.extras)
