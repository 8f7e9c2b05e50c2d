"""What each page of the dashboard shows, and to whom."""
