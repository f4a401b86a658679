"""Long runs: many threads, many queries, many sessions, and little memory. See `python -m bench.soak --help`."""
