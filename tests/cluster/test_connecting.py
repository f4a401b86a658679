"""Programs that join a cluster, or fail to, and what they leave behind."""

import os
import socket
import subprocess
import sys
import textwrap
import zipfile
from pathlib import Path

import psutil
import pytest
from servers import free_port, is_gone

from pyrite import SparkContext
from pyrite.errors import IllegalArgumentException, SparkRuntimeException

PYRITE = Path(sys.executable).with_name("pyrite")


@pytest.fixture
def submit(cluster, tmp_path):
    """Starts a program, from a folder that the nodes don't see."""
    started = []

    def submit(text, *options, **variables):
        program = cluster.private / "program.py"
        program.write_text("from pyrite import SparkContext\n" + textwrap.dedent(text))
        command = [PYRITE, "submit", *options, program]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        started.append(psutil.Popen(command, env=os.environ | cluster.variables | variables, text=True, **pipes))
        return started[-1]

    cluster.fill()
    yield submit
    for process in started:
        if process.poll() is None:
            process.kill()


def output_of(process):
    out, err = process.communicate(timeout=100)
    assert process.returncode == 0, err
    return out


def test_a_wrong_address(start):
    with pytest.raises(SparkRuntimeException, match="nothing answers there") as caught:
        start(f"ray://127.0.0.1:{free_port()}")
    assert caught.value.getCondition() == "CLUSTER_ADDRESS"
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(SparkRuntimeException, match="is neither"):
        start(f"ray://127.0.0.1:{mute.getsockname()[1]}")
    for master in ("ray://", "ray://127.0.0.1:99999", "local-cluster[2]", "local-cluster[0,1,512]"):
        with pytest.raises(IllegalArgumentException, match="is not"):
            start(master)
    assert SparkContext._active_spark_context is None


@pytest.mark.parametrize("port", ["address", "client_address"])
@pytest.mark.parametrize(
    ("prelude", "variables", "condition"),
    [
        ("", {"RAY_AUTH_TOKEN": "wrong"}, "CLUSTER_TOKEN"),
        ("", {"RAY_AUTH_MODE": "disabled"}, "CLUSTER_TOKEN"),
        ("import ray; ray.__version__ = '2.60.0'", {}, "CLUSTER_VERSION"),
    ],
    ids=["wrong token", "no token", "other version"],
)
def test_a_refusal_says_why(cluster, submit, port, prelude, variables, condition):
    program = submit(f"{prelude}\nSparkContext()", "--master", f"ray://{getattr(cluster, port)}", **variables)
    assert condition in program.communicate(timeout=30)[1]


def test_nodes_with_another_pyrite_or_none(cluster, submit, tmp_path):
    (tmp_path / "pyrite-0.0.1.dist-info").mkdir()
    (tmp_path / "pyrite-0.0.1.dist-info/METADATA").write_text("Name: pyrite\nVersion: 0.0.1\n")
    options = "--master", f"ray://{cluster.address}", "--conf", f"spark.executorEnv.PYTHONPATH={tmp_path}"
    assert "has Pyrite 0.0.1" in submit("SparkContext()", *options).communicate(timeout=30)[1]
    (tmp_path / "pyrite.py").touch()
    assert "Each node needs the driver's version" in submit("SparkContext()", *options).communicate(timeout=50)[1]


def test_a_driver_outside_the_cluster_ships_its_code_and_opens_no_port(cluster, submit):
    (cluster.private / "beside.py").write_text("def double(n): return 2 * n")
    (cluster.private / "lib").mkdir()
    (cluster.private / "lib/shipped.py").write_text("def parity(n): return n % 4")
    text = """
        import beside, psutil, shipped
        sc = SparkContext()
        offset = sc.broadcast(1000)
        pairs = sc.range(100, numSlices=4).map(beside.double).keyBy(shipped.parity)
        print(sorted(pairs.reduceByKey(max).mapValues(lambda n: n + offset.value).collect()))
        print([each for each in psutil.Process().net_connections() if each.status == "LISTEN"])
    """
    options = "--master", f"ray://{cluster.client_address}", "--py-files", cluster.private / "lib/shipped.py"
    assert output_of(submit(text, *options)) == "[(0, 1196), (2, 1198)]\n[]\n"


def test_executors_follow_the_demand_in_a_program_that_has_joined_ray_itself(cluster, submit):
    text = """
        import time, ray
        ray.init()
        with SparkContext() as sc:
            shuffled = sc.range(20, numSlices=4).map(lambda _: time.time()).repartition(2)
            before = shuffled.collect()
            while ray.available_resources().get("CPU", 0) < 2:
                time.sleep(0.1)
            print(shuffled.collect() == before, sc.range(2).barrier().mapPartitions(list).collect())
        print(ray.is_initialized())
    """
    options = "--master", "ray", "--conf", "spark.dynamicAllocation.executorIdleTimeout=1s"
    assert output_of(submit(text, *options, RAY_ADDRESS=cluster.address)) == "True [0, 1]\nTrue\n"


def test_the_cores_can_be_limited_and_only_the_driver_writes_to_standard_output(cluster, submit):
    text = """
        import os
        from pyrite import TaskContext
        sc = SparkContext()
        print(sc.defaultParallelism, len(set(sc.range(20, numSlices=20).map(lambda _: os.getpid()).collect())))
        sc.range(1).foreach(lambda _: print("a task") if TaskContext.get().attemptNumber() else os._exit(1))
        input()
    """
    options = "--num-executors", "2", "--executor-cores", "4", "--total-executor-cores", "1"
    program = submit(text, "--master", f"ray://{cluster.address}", *options)
    assert any("a task" in line for line in program.stderr)
    assert program.communicate("\n", timeout=30)[0] == "1 1\n"


_UNTIL_KILLED = """
    import os, time
    sc = SparkContext()
    kept = sc.range(100, numSlices=4).cache().repartition(2)
    kept.count()
    print(*sc.range(2).barrier().mapPartitions(lambda _: [os.getpid()]).collect(), flush=True)
    kept.foreach(lambda _: time.sleep(600))
"""


def test_a_killed_driver_leaves_nothing_on_the_nodes(cluster, submit, eventually):
    driver = submit(_UNTIL_KILLED, "--master", f"ray://{cluster.address}")
    executors = [psutil.Process(int(pid)) for pid in driver.stdout.readline().split()]
    assert len(executors) == 2 and any(node.files() for node in cluster.nodes)
    driver.kill()
    eventually(lambda: all(map(is_gone, executors)) and not any(node.files() for node in cluster.nodes))


def test_a_local_cluster_listens_on_loopback_and_ends_with_its_driver(submit, eventually):
    driver = submit(_UNTIL_KILLED, "--master", "local-cluster[2,1,512]")
    pid = int(driver.stdout.readline().split()[0])
    folder = psutil.Process(pid).environ()["RAY_TMPDIR"]
    processes = driver.children(recursive=True)
    sockets = [each for process in [driver, *processes] for each in process.net_connections()]
    assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    driver.kill()
    eventually(lambda: all(map(is_gone, processes)) and not os.path.exists(folder))


def test_a_local_cluster_keeps_what_ray_would_change(submit):
    text = """
        import os, signal
        signal.signal(signal.SIGTERM, lambda *_: print("its own handler"))
        sc = SparkContext()
        print(sc.defaultParallelism, sc.range(1).map(lambda _: os.environ["SECRET"]).first())
        os.kill(os.getpid(), signal.SIGTERM)
        sc.stop()
    """
    options = "--master", "local-cluster[1,1,512]", "--conf", "spark.executorEnv.SECRET=a${B}$PATH"
    variables = {"RAY_OVERRIDE_RESOURCES": '{"CPU": 3}', "RAY_REDIS_ADDRESS": f"127.0.0.1:{free_port()}"}
    assert output_of(submit(text, *options, **variables)) == "1 a${B}$PATH\nits own handler\n"


def test_modules_that_are_zipped_or_off_the_path_reach_the_nodes(cluster, submit):
    (cluster.private / "former").mkdir()
    (cluster.private / "former/elsewhere.py").write_text("def name(_): return 'elsewhere'")
    with zipfile.ZipFile(cluster.private / "library.zip", "w") as archive:
        archive.writestr("zipped/__init__.py", "")
        archive.writestr("zipped/data.txt", "data")
    text = """
        import os, pkgutil, sys
        sys.path += [os.path.join(os.path.dirname(__file__), name) for name in ("library.zip", "former")]
        import elsewhere
        sys.path.pop()
        names = SparkContext().range(1).map(elsewhere.name)
        print(names.map(lambda name: (name, pkgutil.get_data("zipped", "data.txt"))).first())
    """
    assert output_of(submit(text, "--master", f"ray://{cluster.address}")) == "('elsewhere', b'data')\n"


def test_ray_is_not_imported_on_one_machine(submit):
    assert output_of(submit("import sys\nprint(SparkContext().range(3).sum(), 'ray' in sys.modules)")) == "3 False\n"
