"""Running bats-core and drawing a verdict from it that can be trusted."""
