"""The moderator's pages: the live desk, and the report."""
