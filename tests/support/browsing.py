"""Reads the web UI over HTTP, and makes event logs for it."""

import html
import json
import re
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit


class Answer(NamedTuple):
    status: int
    headers: dict
    body: str

    @property
    def text(self):
        """What a reader sees, with single spaces."""
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.body)).split())

    @property
    def json(self):
        return json.loads(self.body)


def get(url, method="GET", **headers):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.hostname, parts.port, timeout=60)
    try:
        connection.request(method, f"{parts.path or '/'}?{parts.query}", headers=headers)
        response = connection.getresponse()
        answer = Answer(response.status, dict(response.getheaders()), response.read().decode())
    finally:
        connection.close()
    return get(urljoin(url, answer.headers["Location"])) if answer.status == 302 else answer


def crawl(url):
    """Every page that links lead to, but for other views of the same page; and the REST paths."""
    pages, unvisited = {}, ["/"]
    for application in get(f"{url}/api/v1/applications").json:
        root = f"/api/v1/applications/{application['id']}"
        paths = ("", "/jobs", "/stages?details=true", "/allexecutors", "/environment", "/storage/rdd")
        unvisited += [root + path for path in paths]
    while unvisited:
        if (path := unvisited.pop()) not in pages:
            pages[path] = get(url + path)
            assert pages[path].status == 200, (path, pages[path].body)
            unvisited += re.findall(r'href="(/[^"]*)"', pages[path].body)
    return pages


@contextmanager
def history(*logs):
    """The address of `pyrite history`."""
    command = [sys.executable, "-m", "pyrite", "history", "--port", "0", *logs]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def write_log(path, tasks, executors=8):
    """One stage of tasks that take 10 ms. Partition 5 takes 2 s and reads the most, and 7 needs a second attempt."""
    events = [
        {"event": "application started", "version": 1, "id": path.stem, "name": "made up", "cores": executors},
        {"event": "job started", "job": 0, "name": "count at big.py:1", "properties": {}},
        {"event": "stage started", "job": 0, "stage": 1, "tasks": tasks},
    ]
    clocks = [1e9] * executors
    for task, partition in enumerate([*range(tasks), 7]):
        executor, seconds = task % executors, 2.0 if partition == 5 else 0.01
        clocks[executor] += seconds
        ids = {"job": 0, "stage": 1, "task": task, "partition": partition, "attempt": int(task == tasks)}
        figures = {"seconds": seconds, "metrics": {"shuffle_read_bytes": 5 << 20 if partition == 5 else 1024}}
        place = {"executor": str(executor), "time": clocks[executor], "outcome": "failed" if task == 7 else "succeeded"}
        events.append({"event": "task ended", **ids, **figures, **place})
    for event, fields in [("stage ended", {"stage": 1}), ("job ended", {"job": 0}), ("application ended", {})]:
        events.append({"event": event, "time": max(clocks), "succeeded": True, **fields})
    path.write_text("".join(json.dumps({"time": 1e9, **event}) + "\n" for event in events))
    return path
