"""Moves posts through the detector: from files or Kafka, in micro-batches, losing none."""
