"""Turning columns into features."""
