"""The photo memory: finding a photo again, and comparing what was said of it."""
