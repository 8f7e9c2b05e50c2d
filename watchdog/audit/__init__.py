"""Read agent exports for what a caller hears when something fails."""
