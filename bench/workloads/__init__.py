"""The workloads, a module per topic."""
