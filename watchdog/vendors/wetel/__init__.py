"""Wetel."""
