"""From answers to weighted evidence."""
