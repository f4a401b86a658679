"""The web UI: pages and Spark's REST paths, for a running application or for event logs."""
