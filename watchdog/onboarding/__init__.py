"""From API keys to a first config."""
