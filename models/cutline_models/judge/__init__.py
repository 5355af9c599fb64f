"""Judging a post's words against the earlier uses of its photos."""
