"""Data on its way in from Python, pandas and Arrow, and out again."""
