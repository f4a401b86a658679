"""The DataFrame API and SQL text on inputs of awkward shapes. `python -m bench.shapes` shows how the times grow."""
