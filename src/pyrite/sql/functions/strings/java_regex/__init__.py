"""Java's regular expressions, run by DuckDB's RE2 where that is exact and by Python elsewhere."""
