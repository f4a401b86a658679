"""`%load_ext pyrite`, in a real kernel."""

import sys
import textwrap
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
from browsing import Answer, get
from jupyter_client import KernelManager


class Outputs(NamedTuple):
    messages: list

    def of(self, *kinds):
        return [message["content"] for message in self.messages if message["msg_type"] in kinds]

    @property
    def result(self):
        assert not self.of("error"), "\n".join(self.of("error")[0]["traceback"])
        return self.of("execute_result")[0]["data"]

    @property
    def table(self):
        return Answer(200, {}, self.result["text/html"]).text


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a cell. It interrupts the kernel once an output has the text `interrupt_at`."""
    folder = tmp_path_factory.mktemp("notebook")
    manager = KernelManager(ip="127.0.0.1", connection_file=str(folder / "kernel.json"))
    manager.kernel_spec.argv[0] = sys.executable
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(folder))
        manager.start_kernel(cwd=folder)
    client = manager.blocking_client()
    client.start_channels()

    def run(code, interrupt_at=None):
        messages, awaited = [], [interrupt_at] if interrupt_at else []

        def take(message):
            messages.append(message)
            if awaited and "display_data" in message["msg_type"] and awaited[0] in str(message["content"]):
                awaited.clear()
                manager.interrupt_kernel()

        client.execute_interactive(textwrap.dedent(code), output_hook=take, timeout=60, stop_on_error=False)
        return Outputs(messages)

    try:
        client.wait_for_ready(60)
        setup = """
            %load_ext pyrite
            from pyspark.sql import SparkSession, functions as F
            spark = SparkSession.builder.master("local[2]").config("spark.ui.port", 0).getOrCreate()
            sc = spark.sparkContext
            type(sc).__module__
        """
        assert "pyrite" in run(setup).result["text/plain"]
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


def test_dataframes_show_as_tables(run):
    outputs = run("spark.range(30).select('id', F.lit('<b>$x$').alias('<i>'))")
    assert outputs.table.startswith("id <i> bigint string 0 <b>$x$ 1") and "showing top 20 rows" in outputs.table
    assert "<b>" not in outputs.result["text/html"] and len(outputs.of("display_data", "stream")) == 0
    assert "text/html" not in run("spark.readStream.format('rate').load()").result
    (error,) = run("spark.range(2).selectExpr('1 / id')").of("error")
    assert "DIVIDE_BY_ZERO" in error["evalue"] and "top_rows" not in "".join(error["traceback"])
    turned_off = "other = spark.newSession(); other.conf.set('spark.sql.repl.eagerEval.enabled', False); other.range(1)"
    assert run(turned_off).result == {"text/plain": "DataFrame[id: bigint]"}


def test_the_context_links_to_the_web_ui(run):
    url = run("spark").result["text/html"].split('"')[1]
    run("spark.range(1234).selectExpr('max(id)').collect()")
    assert "Rows out" in get(url + newest_query(url)).text


def newest_query(url):
    return next(part for part in get(f"{url}/SQL").body.split('"') if "/sql/" in part)


def test_sql_cells(run):
    run('least, int = 7, int; name = "it\'s; {x}"')
    cell = """%%sql found -n 2
        CREATE OR REPLACE TEMP VIEW v AS SELECT * FROM range(10);  -- a comment; with a semicolon
        SELECT id, :name AS name, CAST(NULL AS struct<a:int>) AS s FROM v WHERE id >= :least ORDER BY id
    """
    assert run(cell).table.endswith("7 it's; {x} NULL 8 it's; {x} NULL only showing top 2 rows")
    assert run("found.count()").result["text/plain"] == "3"
    assert run("one = %sql SELECT '{least} $least'\none.first()[0]").result["text/plain"] == "'{least} $least'"
    assert run("%%sql -q lazy\nSELECT 1 / 0").of("error", "execute_result") == []
    (error,) = run("%%sql\nSELECT nope FROM v").of("error")
    assert error["ename"] == "AnalysisException" and "analyzer" not in "".join(error["traceback"])


def test_what_cells_define_reaches_the_workers(run):
    run("""
        import dataclasses, os
        @dataclasses.dataclass(frozen=True)
        class Point:
            x: int
        def place(n):
            return Point(n * FACTOR), os.getpid()
        FACTOR = 10
    """)
    cell = "got, ids = zip(*sc.range(3).map(place).collect()); got == tuple(map(Point, expected)), os.getpid() in ids"
    assert run(f"expected = [0, 10, 20]; {cell}").result["text/plain"] == "(True, False)"
    assert run(f"FACTOR, expected = 2, [0, 2, 4]; {cell}").result["text/plain"] == "(True, False)"
    assert run("spark.range(2, 3).select(F.udf(lambda n: repr(place(n)[0]))('id'))").table.endswith("x=4) 1 row")


@pytest.mark.parametrize(
    ("cell", "progress"),
    [
        ("import time; sc.range(3, numSlices=3).foreach(lambda n: time.sleep(600 * n))", "1 of 3 tasks"),
        ("spark.range(10**13).selectExpr('max(hash(id))')", "<progress"),
    ],
    ids=["rdd", "table"],
)
def test_a_job_shows_its_progress_and_can_be_interrupted(run, cell, progress):
    outputs = run(cell, interrupt_at=progress)
    assert [error["ename"] for error in outputs.of("error")] == ["KeyboardInterrupt"]
    assert outputs.of("update_display_data")[-1]["data"]["text/html"] == ""
    after = "sc.range(4).sum(), spark.range(4).count(), sc.statusTracker().getActiveJobsIds()"
    assert run(after).result["text/plain"] == "(6, 4, [])"


def test_lineage_is_a_picture(run):
    def texts(outputs):
        return " ".join(ElementTree.fromstring(outputs.result["image/svg+xml"]).itertext())

    drawn = texts(run("sc.range(9).map(lambda n: (n % 2, n)).cache().setName('<a>').reduceByKey(max, 3)"))
    assert all(part in drawn for part in ("map(<lambda>)", "3 partitions", "shuffle", "Memory Serialized"))
    drawn = texts(run("%lineage spark.range(5).join(spark.range(7), 'id').where('id > 1')"))
    assert all(part in drawn for part in ("Join", "Range(0, 5", "Range(0, 7", "(id > 1)"))


def test_a_plot(run, pd):
    outputs = run("spark.range(3).selectExpr('id', 'id * id AS square').plot.line(x='id', y='square')")
    (shown,) = [each["data"] for each in outputs.of("display_data") if "application/vnd.plotly.v1+json" in each["data"]]
    assert shown["application/vnd.plotly.v1+json"]["layout"]["yaxis"]["title"]["text"] == "square"
