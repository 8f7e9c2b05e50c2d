"""The real daemon against the pretend network, on a clock that jumps."""
