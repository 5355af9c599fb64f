"""Telling whether two photos are one: sketches, and how they overlap."""
