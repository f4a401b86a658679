"""`pyrite history`: serves the web UI for event logs."""

from __future__ import annotations

import argparse
import sys
from contextlib import suppress


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="*", metavar="LOG", help="a log or a folder of logs; default: /tmp/spark-events")
    parser.add_argument("--port", default="18080", help="the first port to try; by default 18080")
    parser.add_argument("--host", help="the address to listen on; by default only this machine can connect")
    parser.add_argument("--allowed-hosts", default="", metavar="NAMES", help="more names that browsers may use for it")


def run(options: argparse.Namespace) -> int | str:
    from pathlib import Path

    from pyrite.engine.config import EVENT_LOG_DIR
    from pyrite.ui.history import History
    from pyrite.ui.server import LOOPBACK, Server, host_names, port_number

    paths = [Path(path.removeprefix("file://").removeprefix("file:")) for path in options.logs]
    try:
        history = History(paths or [Path(EVENT_LOG_DIR.get({}))])
        count = len(history.summaries())
        server = Server(history, options.host or LOOPBACK, port_number(options.port), host_names(options.allowed_hosts))
    except FileNotFoundError as error:
        return f"pyrite: there is no {error.filename}. A program writes a log with --conf spark.eventLog.enabled=true"
    except (OSError, ValueError) as error:
        return f"pyrite: {error}"
    for problem in history.problems:
        print(f"pyrite: passed over: {problem}", file=sys.stderr)
    print(f"{count} application{'s' * (count != 1)} at {server.url} (Ctrl-C stops the server)", flush=True)
    with suppress(KeyboardInterrupt):
        server.serve()
    return 0
