"""The pages that a moderator reads."""
