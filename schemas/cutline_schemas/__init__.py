"""The events that Cutline reads and writes."""
