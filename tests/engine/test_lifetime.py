"""Whole programs, each in a process of its own."""

import os
import pty
import signal
import subprocess
import sys
import textwrap

import psutil
import pytest
from servers import is_gone

PRELUDE = """
import os, sys, time
import pyrite
sc = pyrite.SparkContext("local[2]", conf=pyrite.SparkConf().set("spark.local.dir", "scratch"))
def hang(n):
    open(f"started{n}", "w").close()
    time.sleep(600)
"""


@pytest.fixture
def launch(tmp_path):
    processes = []

    def launch(program, prelude=PRELUDE, **options):
        (tmp_path / "app.py").write_text(prelude + textwrap.dedent(program))
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        processes.append(subprocess.Popen([sys.executable, "app.py"], cwd=tmp_path, text=True, **streams))
        return processes[-1]

    yield launch
    for process in processes:
        process.kill()
        process.wait()


def test_a_script_needs_no_main_guard_and_leaves_nothing(launch, tmp_path):
    driver = launch("""
        print("once")
        print(sc.range(100).map(lambda n: (n % 2, n)).cache().reduceByKey(max).collect())
    """)
    assert driver.communicate(timeout=60) == ("once\n[(0, 98), (1, 99)]\n", "")
    assert os.listdir(tmp_path / "scratch") == []


def test_activate_reaches_the_workers(launch):
    program = """
        import pyrite
        pyrite.activate()
        import pyspark
        def where(_):
            from pyspark.taskcontext import TaskContext
            return TaskContext.__module__.split(".")[0], TaskContext.get().partitionId()
        print(pyspark.SparkContext("local[2]").range(2).map(where).collect())
    """
    assert launch(program, prelude="").communicate(timeout=60)[0] == "[('pyrite', 0), ('pyrite', 1)]\n"


def test_ctrl_c_cancels_the_job_and_the_context_goes_on(launch, tmp_path, eventually):
    driver = launch("""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def tidy(n):
            try:
                hang(n)
            finally:
                open(f"unwound{n}", "w").close()
        try:
            sc.range(2).foreach(tidy)
        except KeyboardInterrupt:
            print(sc.range(2).barrier().mapPartitions(iter).sum())
    """)
    eventually(lambda: len(list(tmp_path.glob("started*"))) == 2)
    driver.send_signal(signal.SIGINT)
    assert driver.communicate(timeout=60) == ("1\n", "")
    assert len(list(tmp_path.glob("unwound*"))) == 2


def test_nothing_outlives_a_killed_driver(launch, tmp_path, eventually):
    driver = launch("""
        import subprocess
        def spawn(n):
            subprocess.Popen(["sleep", "600"])
            hang(n)
        cached = sc.range(2).repartition(2).cache()
        cached.count()
        print(sc._engine.scratch.memory_folder, flush=True)
        sc.range(2).map(spawn).saveAsTextFile("out/result")
    """)
    eventually(lambda: len(list(tmp_path.glob("started*"))) == 2)
    memory_folder = driver.stdout.readline().strip()
    family = psutil.Process(driver.pid).children(recursive=True)
    assert len(family) == 6 and os.listdir(memory_folder) and os.listdir(tmp_path / "out")
    driver.kill()
    eventually(lambda: all(map(is_gone, family)))
    assert os.listdir(tmp_path / "scratch") == os.listdir(tmp_path / "out") == []
    assert not os.path.exists(memory_folder)


def test_a_full_disk_is_a_clear_error_and_the_context_goes_on(launch, tmp_path):
    """A limit on the size of files, which the workers inherit, stands in for the full disk."""
    driver = launch("""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
        large = sc.range(4000).map(lambda n: (n, os.urandom(1000)))
        on_disk = large.map(tuple).persist(pyrite.StorageLevel.DISK_ONLY)
        for job in large.groupByKey().count, lambda: large.saveAsTextFile("out"), on_disk.count:
            try:
                job()
            except Exception as error:
                print(error.getCondition(), "spark.local.dir" in str(error))
        print(sc.range(10).repartition(3).sum())
    """)
    assert driver.communicate(timeout=60) == ("DISK_FULL True\n" * 3 + "45\n", "")
    assert sorted(os.listdir(tmp_path)) == ["app.py", "scratch"]


def test_a_terminal_gets_a_progress_bar(launch, tmp_path):
    screen, terminal = pty.openpty()
    program = """
        def wait(n):
            while n and not os.path.exists("seen"):
                time.sleep(0.01)
        sc.range(2).foreach(wait)
    """
    driver = launch(program, stderr=terminal, env=os.environ | {"TERM": "xterm", "COLUMNS": "100"})
    os.close(terminal)
    shown = b""
    while b"1/2" not in shown:
        shown += os.read(screen, 4096)
    (tmp_path / "seen").touch()
    assert b"foreach at app.py" in shown
    assert driver.wait(timeout=60) == 0
    os.close(screen)


def test_a_job_on_the_driver_imports_nothing_slow_and_starts_no_process(launch):
    driver = launch("""
        from pyrite.engine.dataset import Dataset
        class One:
            def compute(self, partition):
                yield 1
        assert sc._engine.run(Dataset(One(), 1, on_driver=True)) == [[1]]
        print(sorted({"cloudpickle", "lz4", "numpy", "psutil", "pyarrow", "rich", "subprocess"} & set(sys.modules)))
    """)
    assert driver.communicate(timeout=60) == ("[]\n", "")
