"""A DataFrame's rows as plain tuples."""


def values(frame):
    """In their order."""
    return [tuple(row) for row in frame.collect()]


def rows(frame):
    """Sorted."""
    return sorted(values(frame), key=nulls_last)


def nulls_last(row):
    return [(value is None, value) for value in row]
