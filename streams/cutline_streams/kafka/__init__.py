"""Kafka's clients: security, topics, groups, reading and publishing."""
