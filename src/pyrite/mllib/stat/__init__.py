"""Statistics of RDDs."""
