"""Exports as files and texts: found, parsed within limits, read as agents, and edited in place."""
