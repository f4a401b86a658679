"""Starts a SparkSession on an engine. It imports little, since the start-up benchmark times it."""

import os
import sys

CORES = os.cpu_count() or 1

# What a careful user would set for one machine.
_SPARK_SETTINGS = {
    "spark.driver.memory": "8g",
    "spark.driver.host": "127.0.0.1",
    "spark.sql.shuffle.partitions": str(2 * CORES),
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
}


def start(engine: str, settings: dict[str, str]):
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1", RUST_LOG="error")
    if engine == "pyrite":
        import pyrite

        pyrite.activate()
    from pyspark.sql import SparkSession

    if engine == "sail":
        from pysail.spark import SparkConnectServer

        server = SparkConnectServer(ip="127.0.0.1")
        server.start()
        spark = SparkSession.builder.remote(f"sc://127.0.0.1:{server.listening_address[1]}").create()
        spark._server = server
        return spark
    settings = (_SPARK_SETTINGS if engine == "spark" else {}) | settings
    return SparkSession.builder.master(f"local[{CORES}]").config(map=settings).getOrCreate()
