"""Approximate queries: answers within a stated error or time. See docs/approximate.md."""
