"""Reading events: files, platforms' own formats, and Schema Registry framing."""
