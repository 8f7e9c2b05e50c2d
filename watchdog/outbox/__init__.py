"""Sends what is owed: at least once, and twice only if a send was cut off."""
