"""Runs TwiML over simulated time."""
