"""Lineage, scheduling, executors, blocks and shuffle, shared by every API."""
