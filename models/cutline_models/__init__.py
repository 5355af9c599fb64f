"""The detector, and how it is trained and measured. Nothing here knows of Kafka."""
