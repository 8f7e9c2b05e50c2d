"""A seeded soak: the watchdog among the sandbox's callers, while everything under it goes wrong."""
