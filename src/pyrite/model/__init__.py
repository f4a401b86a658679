"""Data types, expression trees, errors and settings: the vocabulary that every other layer shares."""
