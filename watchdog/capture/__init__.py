"""Callers whom somebody must ring back, and events that the user's automation is owed."""
