"""Files and texts, parsed within limits, that know where each value is written."""
