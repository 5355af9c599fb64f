"""The photo memory: its stores, each post's history, and erasure."""
