"""`local-cluster`: real Ray nodes on this machine, on loopback, behind a token.

A helper process owns them, so that they end with the driver and Ctrl-C does not reach them. It prints the
cluster's address once the nodes are up, and ends them when its input is closed.
"""

from __future__ import annotations

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache

from pyrite.engine.scratch import Scratch
from pyrite.model.errors import SparkRuntimeException

_LOOPBACK = "127.0.0.1"
_STORE_BYTES = 256 << 20
# Ray's sockets lie in its folder, and a socket's path has 107 bytes at most.
_MAX_FOLDER_LENGTH = 10
# With these, the head would keep its state in another cluster's Redis, or the nodes would claim its resources.
_OF_OTHER_CLUSTERS = ("RAY_ADDRESS", "RAY_REDIS_ADDRESS", "RAY_OVERRIDE_RESOURCES")


@cache
def variables() -> dict[str, str]:
    """What the environment of the nodes and of their driver must hold."""
    return {
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Despite its name: use loopback, and look for no other address.
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_worker_niceness": "0",  # Or any other program on the machine would starve the executors.
    }


class LocalCluster:
    """The head has no cores, so that any node with executors can be lost."""

    def __init__(self, nodes: int, cores: int, scratch: Scratch) -> None:
        parent = tempfile.gettempdir()
        self.folder = tempfile.mkdtemp(prefix="pyrite-", dir=parent if len(parent) <= _MAX_FOLDER_LENGTH else "/tmp")
        self._scratch = scratch
        scratch.track(self.folder)
        inherited = {name: value for name, value in os.environ.items() if name not in _OF_OTHER_CLUSTERS}
        self._log = os.path.join(self.folder, "start.log")
        with open(self._log, "wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(nodes), str(cores)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={**inherited, **variables(), "RAY_TMPDIR": self.folder},
                start_new_session=True,
                bufsize=0,
            )
        scratch.track(self._process.pid)

    def wait(self) -> str:
        """Wait for the nodes to be up, and return the cluster's address."""
        assert self._process.stdout is not None
        if address := self._process.stdout.readline().decode().strip():
            return address
        with open(self._log, errors="replace") as log:
            raise SparkRuntimeException(f"The local cluster did not start:\n{log.read()[-2000:]}")

    def close(self) -> None:
        """Ray's workers lead groups of their own, but end with their nodes."""
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._scratch.untrack(self._process.pid)
        self._process.communicate()
        shutil.rmtree(self.folder, ignore_errors=True)


def _main(nodes: int, cores: int) -> None:
    driver, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    from ray.cluster_utils import Cluster

    cluster = Cluster(shutdown_at_exit=False)
    common = {"node_ip_address": _LOOPBACK, "object_store_memory": _STORE_BYTES, "include_dashboard": False}
    cluster.add_node(num_cpus=0, no_monitor=True, **common)
    for _ in range(nodes):
        cluster.add_node(wait=False, num_cpus=cores, **common)
    cluster.wait_for_nodes(timeout=120)
    print(cluster.address, file=answers)
    driver.read()
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    _main(*map(int, sys.argv[1:]))
