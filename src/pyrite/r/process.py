"""A worker's R process. It stays for later tasks, since R takes a second to start and load Arrow."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from pyrite.engine import task
from pyrite.model.errors import SparkRuntimeException

_processes: dict[str, _Process] = {}


class _Process:
    """It reads the name of a folder with a request, and answers with a word. It ends when its input does."""

    def __init__(self, command: str) -> None:
        program = shutil.which(command) or shutil.which("Rscript")
        if program is None:
            raise SparkRuntimeException(f"This worker has no {command}. Install R there, or set spark.r.command.")
        reading, writing = os.pipe()
        self._answers = open(reading, encoding="ascii")  # noqa: SIM115
        try:
            arguments = [program, str(Path(__file__).with_name("worker.R")), f"/dev/fd/{writing}"]
            self._process = subprocess.Popen(arguments, stdin=subprocess.PIPE, pass_fds=[writing], bufsize=0)
        finally:
            os.close(writing)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, folder: Path) -> str:
        assert self._process.stdin is not None
        try:
            self._process.stdin.write(bytes(folder) + b"\n")
            if answer := self._answers.readline().strip():
                return answer
            raise SparkRuntimeException(f"R ended with the status {self._process.wait()} while it ran the function.")
        except BaseException:  # A task that is no longer wanted is interrupted.
            self._process.kill()
            self._process.wait()
            raise


def call(command: str, closure: bytes, argument: bytes | bytearray) -> bytes:
    running = task.current()
    assert running is not None
    if command not in _processes or not _processes[command].is_alive:
        _processes[command] = _Process(command)
    folder = Path(running.new_path("r"))
    folder.mkdir()
    try:
        (folder / "closure").write_bytes(closure)
        (folder / "argument").write_bytes(argument)
        answer = _processes[command].ask(folder)
        result = (folder / "result").read_bytes()
    finally:
        shutil.rmtree(folder)
    if answer != "done":
        raise SparkRuntimeException(f"An R function failed in a worker: {result.decode(errors='replace')}")
    return result
