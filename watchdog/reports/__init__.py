"""What the commands show: each report is one data type behind its text and its JSON."""
