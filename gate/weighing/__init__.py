"""Deciding which of the breaks since the previous release block this one."""
