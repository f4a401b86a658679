"""Machine learning on RDDs, with the API of `pyspark.mllib`. It is a thin layer over `pyrite.ml`."""
