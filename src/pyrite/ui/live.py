"""The web UI of the application that runs in this process."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyrite.model.settings import Setting
from pyrite.ui.application import Application
from pyrite.ui.server import LOOPBACK, Server, host_names, port_number

if TYPE_CHECKING:
    from pyrite.rdd.context import SparkContext

PORT = Setting("spark.ui.port", "4040", port_number)
HOST = Setting("spark.pyrite.ui.host", LOOPBACK, str)
ALLOWED_HOSTS = Setting("spark.pyrite.ui.allowedHosts", "", host_names)


class _Running:
    def __init__(self, context: SparkContext) -> None:
        self._engine = context._engine
        self._application = Application(self._engine.facts(), context.startTime / 1000, self._engine.status)
        self._application.is_live = True

    def summaries(self) -> Sequence[Application]:
        self._application.take_settings(self._engine.settings())
        return [self._application]

    def find(self, id: str) -> Application | None:
        return next((application for application in self.summaries() if application.id == id), None)


def start(context: SparkContext) -> str:
    """Returns the address. The server ends with the context."""
    settings = context._engine.settings()
    server = Server(_Running(context), HOST.get(settings), PORT.get(settings), ALLOWED_HOSTS.get(settings))
    server.start()
    context._stop_callbacks.append(server.stop)
    context._engine.is_watched = True
    return server.url
