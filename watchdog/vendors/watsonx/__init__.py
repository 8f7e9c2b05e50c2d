"""IBM watsonx Orchestrate."""
