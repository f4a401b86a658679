"""Finding groups among vectors."""
