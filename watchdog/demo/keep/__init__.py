"""`watchdog demo --keep`: a pretend agency with a month behind it, left running for the user to break."""
