"""A graph's structure as arrays: numbered vertices in the driver, and edges in partitions."""
