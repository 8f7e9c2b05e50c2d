"""What a line needs before it goes live."""
