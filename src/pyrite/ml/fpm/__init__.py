"""Frequent patterns."""
