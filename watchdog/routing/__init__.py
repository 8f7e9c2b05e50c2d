"""Where a number really goes, the fallback, and the kill switch."""
