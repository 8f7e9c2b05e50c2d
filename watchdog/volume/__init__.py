"""Expected calls, silence, and when to probe next."""
