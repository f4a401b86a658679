"""From SQL text or DataFrame calls to DuckDB statements: parser, analyzer, functions, rules and code generation."""
