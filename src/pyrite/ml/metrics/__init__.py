"""Measures of predictions, for evaluators, summaries and `mllib`. Each is a query that leaves few rows."""
