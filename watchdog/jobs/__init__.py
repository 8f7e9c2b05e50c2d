"""Durable deferred work: the one mechanism behind polls, probes and pages."""
