"""The command line: parses and shows, and decides nothing.

Commands import their work inside the function, so that `--help` and `audit` start fast.
"""
