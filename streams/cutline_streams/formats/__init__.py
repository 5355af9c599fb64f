"""Other platforms' events, in and out."""
