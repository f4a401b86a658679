"""Conversions between internal data and what users hold: Python objects, pandas and Arrow.

`createDataFrame`, `collect`, `toPandas` and users' functions all use these. They are below the planner so that a
worker imports little.
"""
