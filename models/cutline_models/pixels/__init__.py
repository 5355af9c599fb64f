"""Checking a caption against the pixels: the backbone, the answerers and the ranker."""
