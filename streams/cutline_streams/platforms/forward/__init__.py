"""Sends alerts and retractions to where moderators work."""
