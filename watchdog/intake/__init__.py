"""Calls in: webhooks and polling, merged into one record for each call."""
