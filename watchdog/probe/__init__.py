"""Place a synthetic call, and judge it."""
