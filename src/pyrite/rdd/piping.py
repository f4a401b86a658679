"""Runs a partition through an external command."""

from __future__ import annotations

import shlex
import subprocess
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple


class Pipe(NamedTuple):
    command: str
    variables: dict[str, str]
    checks_status: bool

    def __call__(self, _: int, records: Iterable[Any]) -> Iterator[str]:
        pipe = subprocess.PIPE
        process = subprocess.Popen(shlex.split(self.command), env=self.variables, stdin=pipe, stdout=pipe)
        assert process.stdin and process.stdout
        errors: list[BaseException] = []
        feeder = threading.Thread(target=_feed, args=(records, process.stdin, errors), daemon=True)
        feeder.start()
        try:
            for line in process.stdout:
                yield line.rstrip(b"\n").decode()
        except BaseException:
            process.kill()
            raise
        finally:
            process.stdout.close()
            status = process.wait()
            feeder.join()
        if errors:
            raise errors[0]
        if status and self.checks_status:
            raise RuntimeError(f"The command {self.command!r} exited with the status {status}.")


def _feed(records: Iterable[Any], stream: IO[bytes], errors: list[BaseException]) -> None:
    try:
        for record in records:
            line = str(record).rstrip("\n").encode() + b"\n"
            try:
                stream.write(line)
            except BrokenPipeError:  # The command wants no more, as `head` does.
                break
    except BaseException as error:
        errors.append(error)
    with suppress(BrokenPipeError):
        stream.close()
