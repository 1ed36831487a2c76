"""Sources to one model of a release, and that to and from the formats of changelogs."""
