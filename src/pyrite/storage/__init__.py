"""File systems, formats and the commit protocol."""
