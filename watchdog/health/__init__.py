"""What finished calls say about a line."""
