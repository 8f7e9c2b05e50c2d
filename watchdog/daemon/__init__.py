"""Registers the features' jobs and runs them."""
