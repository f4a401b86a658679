"""The stored form of models and of all else that has parameters. docs/ml.md describes it."""
