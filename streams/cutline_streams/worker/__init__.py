"""The service: the Faust agent, its offsets, and what it does with one record."""
