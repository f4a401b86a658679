"""Choosing parameters by validation."""
