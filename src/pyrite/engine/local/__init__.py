"""The `local[n]` back end: long-lived worker processes on this machine, reached through pipes."""
