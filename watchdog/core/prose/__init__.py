"""Plain functions that read prompts and names. What they return is a guess, never a fact."""
