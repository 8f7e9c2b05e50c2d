"""Observations become incidents, and incidents become pages that are owed."""
