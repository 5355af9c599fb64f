"""Puts a platform's live stream on the posts topic."""
