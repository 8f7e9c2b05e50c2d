"""HTTP: parses and answers, and decides nothing."""
