import pytest


@pytest.fixture
def spark(spark, tmp_path):
    """Its samples are seeded, stored in a folder of the test's, and dropped at the end."""
    spark.conf.set("spark.pyrite.approx.seed", 1)
    spark.conf.set("spark.pyrite.approx.location", tmp_path / "samples")
    spark.conf.set("spark.pyrite.approx.minRows", 10_000)
    yield spark
    for query in spark.streams.active:
        query.stop()
    for sample in spark.sql("SHOW SAMPLES").collect():
        spark.sql(f"DROP SAMPLE `{sample.name}`")
