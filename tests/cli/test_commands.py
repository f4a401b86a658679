import os
import pty
import subprocess
import sys
import textwrap
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(textwrap.dedent(text))

    return write


@pytest.fixture
def run(tmp_path):
    def run(*args, module="pyrite", **options):
        command = [sys.executable, "-m", module, *args]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120, **options)

    return run


def test_submit_passes_settings_and_arguments(write, run):
    write("settings.conf", "# a comment\nspark.a  file\nspark.b=file\nspark.app.name: file\n")
    write(
        "app.py",
        """
        import sys
        import pyspark
        from pyspark.sql import SparkSession

        spark = SparkSession.builder.getOrCreate()
        sc = spark.sparkContext
        print(sys.argv[1:], sc.master, sc.appName, spark.conf.get("spark.a"), spark.conf.get("spark.b"))
        print(pyspark.__version__, spark.version)
        """,
    )
    flags = ["--master", "local[3]", "--name", "flag", "--conf", "spark.b=x=y", "--driver-memory", "4g"]
    done = run("submit", *flags, "--properties-file", "settings.conf", "app.py", "--master", "a b")
    assert done.stdout.splitlines() == ["['--master', 'a b'] local[3] flag file x=y", "4.3.0 4.3.0"], done.stderr


def test_submit_ships_modules_and_files(tmp_path, write, run):
    (tmp_path / "lib").mkdir()
    write("lib/single.py", "from pyspark.sql import Row\ndef wrap(n): return Row(n=n)")
    with zipfile.ZipFile(tmp_path / "lib/package.zip", "w") as archive:
        archive.writestr("zipped/__init__.py", "def double(n): return 2 * n")
    write("lib/offset.txt", "100")
    write("neighbour.py", "def inc(n): return n + 1")
    write(
        "app.py",
        """
        import neighbour, single, zipped
        from pyspark import SparkContext, SparkFiles

        numbers = SparkContext().parallelize([1, 2]).map(zipped.double).map(neighbour.inc)
        print(numbers.map(lambda n: n + int(open(SparkFiles.get("offset.txt")).read())).map(single.wrap).collect())
        """,
    )
    done = run("submit", "--py-files", "lib/single.py,lib/package.zip", "--files", "lib/offset.txt", "app.py")
    assert done.stdout == "[Row(n=103), Row(n=105)]\n", done.stderr


def test_submit_shows_only_the_users_frames(write, run):
    write("app.py", "from pyspark.sql import SparkSession\nSparkSession.builder.getOrCreate().range(1).select('idd')")
    done = run("submit", "app.py")
    assert done.returncode == 1
    assert done.stderr.count('File "') == 1
    assert "line 2" in done.stderr
    assert "Did you mean `id`?" in done.stderr


def test_submit_keeps_the_exit_status(write, run):
    write("app.py", "raise SystemExit(7)")
    assert run("submit", "app.py").returncode == 7


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["missing.py"], "no file missing.py"),
        (["--files", "missing.txt", "app.py"], "missing.txt"),
        (["--conf", "novalue", "app.py"], "KEY=VALUE"),
        (["--deploy-mode", "cluster", "app.py"], "deploy mode"),
    ],
)
def test_submit_names_a_mistake(write, run, args, complaint):
    write("app.py", "")
    done = run("submit", *args)
    assert done.returncode != 0
    assert complaint in done.stderr
    assert "Traceback" not in done.stderr


def test_shell_has_spark_and_sc(run):
    done = run(
        "shell", input="def f(n): return n * n\n\nprint(sc.parallelize([2, 3]).map(f).sum(), spark.range(4).count())\n"
    )
    assert "13 4" in done.stdout


def test_sql_runs_text_and_files(write, run):
    script = "CREATE TEMP VIEW t AS SELECT 'a;b' AS s, NULL AS n; -- not; here\nSELECT * FROM t; SELECT 2"
    write("script.sql", script)
    for args, stdin in ((["-e", script], ""), (["-f", "script.sql"], ""), ([], script)):
        assert run("sql", *args, input=stdin).stdout == "a;b\tNULL\n2\n"


def test_sql_prints_many_rows_as_it_does_a_few(run):
    values = "id, id / 4, CAST(id * 1e7 AS FLOAT), nullif(id, 1), array('é', NULL)"
    lines = run("sql", "-e", f"SELECT {values} FROM range(2); SELECT {values} FROM range(3000)").stdout.splitlines()
    assert lines[:4] == ["0\t0.0\t0.0\t0\t[é, NULL]", "1\t0.25\t1.0E7\tNULL\t[é, NULL]"] * 2
    assert len(lines) == 3002 and lines[-1].startswith("2999\t749.75\t")


def test_sql_stops_at_the_first_error(run):
    done = run("sql", "-e", "SELECT 1; SELECT 1 / 0; SELECT 3")
    assert (done.returncode, done.stdout) == (1, "1\n")
    assert "DIVIDE_BY_ZERO" in done.stderr


def test_sql_prompt_goes_on_after_an_error(run):
    ours, theirs = pty.openpty()
    os.write(ours, b"SELECT nothing;\nSELECT 'a;\nb' AS\nanswer;\nquit;\n")
    done = run("sql", stdin=theirs)
    os.close(ours)
    os.close(theirs)
    assert "UNRESOLVED_COLUMN" in done.stderr
    assert "|a;\\nb " in done.stdout


def test_pytest_plugin_activates_before_conftest(write, run):
    write("conftest.py", "from pyspark.sql import SparkSession")
    write("test_it.py", "def test_it():\n    import pyspark, pyrite\n    assert pyspark is pyrite")
    assert "1 passed" in run("--pyrite", module="pytest").stdout


def test_activation_gives_the_same_modules_under_both_names(write, run):
    write(
        "app.py",
        """
        import sys
        import pyrite
        pyrite.activate()
        import pyspark.sql.functions as F
        import pyrite.sql.functions
        from pyspark.sql import SparkSession

        frame = SparkSession.builder.getOrCreate().createDataFrame([("a", 1)], ["k", "v"])
        assert frame.groupBy("k").sum("v").collect() == [("a", 1)]
        print(F is pyrite.sql.functions, F.__name__, sorted({"numpy", "pandas", "pyarrow"} & sys.modules.keys()))
        import pyspark.no_such_module
        """,
    )
    done = run("app", module="runpy")
    assert done.stdout == "True pyrite.sql.functions []\n"
    assert "No module named 'pyspark.no_such_module'" in done.stderr


def test_demo(run):
    done = run("submit", str(ROOT / "examples/demo.py"))
    assert done.returncode == 0, done.stderr
    counts = [int(line.split()[1]) for line in done.stdout.splitlines()[1:6]]
    assert sum(counts) == 200_000
    assert "Germany" in done.stdout


def test_delta_is_pyrites_unless_the_program_has_its_own(write, run, tmp_path):
    write("app.py", "import delta\nprint(delta.__name__)\nfrom delta.tables import DeltaTable")
    (tmp_path / "delta").mkdir()
    done = run("submit", "app.py")
    assert (done.stdout, done.returncode) == ("pyrite.delta\n", 0)
    write("delta.py", "")
    assert run("submit", "app.py").stdout == "delta\n"
