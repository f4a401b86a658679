"""The format languages of `format_string`, `format_number`, `to_char` and `to_number`."""
