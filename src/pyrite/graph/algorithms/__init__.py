"""Algorithms on the stored structure. They take and return arrays that have a place for each vertex number."""
