"""The listening socket. Flask and Waitress are imported only when somebody connects."""

from __future__ import annotations

import errno
import ipaddress
import logging
import os
import selectors
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pyrite.ui.application import Applications

LOOPBACK = "127.0.0.1"

_PORTS_TRIED = 17
_LAST_PORT = 65535
_THREADS = 2
_POLL_SECONDS = 0.05


def port_number(text: str) -> int:
    if not 0 <= int(text) <= _LAST_PORT:
        raise ValueError(f"it must be from 0 to {_LAST_PORT}.")
    return int(text)


def host_names(text: str) -> list[str]:
    return [name.strip().lower() for name in text.split(",") if name.strip()]


class Server:
    def __init__(self, applications: Applications, host: str, port: int, allowed_hosts: Sequence[str]) -> None:
        """It listens at once, on the first free port from `port` on, or else on any."""
        self._applications = applications
        self._socket = _listening(host, port)
        address, port = self._socket.getsockname()[:2]
        self._is_on_all_addresses = ipaddress.ip_address(address).is_unspecified
        name = socket.gethostname() if self._is_on_all_addresses else host
        self._names = {"localhost", LOOPBACK, "::1", name.lower(), *allowed_hosts}
        self.url = f"http://{f'[{name}]' if ':' in name else name}:{port}"
        self._woken, self._waker = os.pipe()
        self._thread = threading.Thread(target=self.serve, name="pyrite-ui", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        with suppress(BrokenPipeError):  # The thread has failed, and said why.
            os.write(self._waker, b"x")
        self._thread.join()
        os.close(self._waker)

    def serve(self) -> None:
        with self._socket, open(self._woken, "rb") as woken, selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ)
            selector.register(woken, selectors.EVENT_READ)
            if all(key.fileobj is self._socket for key, _ in selector.select()):
                selector.unregister(self._socket)
                self._answer_until_woken(selector)

    def _answer_until_woken(self, selector: selectors.BaseSelector) -> None:
        from waitress import wasyncore
        from waitress.server import create_server

        from pyrite.ui.web import create_app

        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It would warn when a request has to wait.
        channels: dict[int, Any] = {}
        app = create_app(self._applications, self._is_own_name)
        server = create_server(app, channels, sockets=[self._socket], threads=_THREADS, max_request_body_size=1024)
        try:
            while not selector.select(timeout=0):
                wasyncore.loop(_POLL_SECONDS, use_poll=True, map=channels, count=1)
        finally:
            server.task_dispatcher.shutdown()
            wasyncore.close_all(channels)

    def _is_own_name(self, name: str) -> bool:
        """Another site's page can reach this port by pointing its own name here, and would then send that name."""
        with suppress(ValueError):
            return ipaddress.ip_address(name).is_loopback or self._is_on_all_addresses or name in self._names
        return name in self._names


def _listening(host: str, first_port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in range(first_port, min(first_port + _PORTS_TRIED, _LAST_PORT + 1)):
        try:
            return socket.create_server((host, port), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
    return socket.create_server((host, 0), family=family)
