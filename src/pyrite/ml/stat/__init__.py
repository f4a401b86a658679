"""Statistics of columns of vectors."""
