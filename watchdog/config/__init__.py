"""The config file, checked and turned into immutable settings."""
