"""The ways in from a platform, and out to one."""
