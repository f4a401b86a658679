"""Times every function, operator and cast over a million rows, beside Spark and Sail."""
