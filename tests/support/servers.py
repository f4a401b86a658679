"""Starts the servers of tests/services, which tests/services/install.sh has installed."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

INSTALLED = Path(__file__).parents[2] / ".services"
BIN = INSTALLED / "conda/bin"
"""minio, initdb and postgres."""
R_BIN = INSTALLED / "r/bin"
NODE_BIN = INSTALLED / "node/node_modules/.bin"
SPARK_JARS = INSTALLED / "jars/pyspark/jars"
HOST = "127.0.0.1"


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, port, env=None, timeout=120, **options):
    """Run a server until the block ends, which begins once `port` is open. `options` are those of Popen."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [str(word) for word in command],
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            **options,
        )
        try:
            deadline = time.monotonic() + timeout
            while not _is_open(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read().decode(errors='replace')}")
                time.sleep(0.05)
            yield process
        finally:
            _end(process)


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _end(process):
    """Ask first, so that the server can free its shared memory. Its children are in its process group."""
    process.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        process.wait(2)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
