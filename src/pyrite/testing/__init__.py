"""Helpers for testing programs that use Pyrite."""
