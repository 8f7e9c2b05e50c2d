"""Tables, migrations and queries: one file for each noun."""
