"""A stand-in that lists, describes and serves objects as the JSON API of Google Cloud Storage does.

It needs a process of its own, since pyarrow holds the GIL while it starts a download. Its arguments are a port and a
folder, where it takes the objects from `objects.pickle` and notes each download of a whole one in `downloads`.
"""

import json
import pickle
import re
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from servers import HOST


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        self.generation, self.objects = pickle.loads((self.server.folder / "objects.pickle").read_bytes())
        url = urlsplit(self.path)
        query, name = dict(parse_qsl(url.query)), unquote(url.path.partition("/o/")[2])
        if not name:
            self.answer(200, json.dumps(self.listing(query)).encode())
        elif name not in self.objects or int(query.get("generation", self.generation)) != self.generation:
            self.answer(404, b"{}")
        elif query.get("alt") != "media":
            self.answer(200, json.dumps(self.facts(name)).encode())
        elif wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            self.answer(206, self.objects[name][int(wanted[1]) : int(wanted[2] or 2**62) + 1])
        else:
            with open(self.server.folder / "downloads", "a") as downloads:
                print(name, file=downloads)
            self.answer(200, self.objects[name])

    def facts(self, name):
        version = {"generation": str(self.generation), "timeCreated": f"2024-01-01T00:00:{self.generation:02}Z"}
        return {"bucket": "b", "name": name, "size": str(len(self.objects[name])), **version}

    def listing(self, query):
        prefix = query.get("prefix", "")
        below = [name.removeprefix(prefix) for name in self.objects if name.startswith(prefix)]
        deeper = [name for name in below if "delimiter" in query and "/" in name.rstrip("/")]
        prefixes = sorted({f"{prefix}{name.partition('/')[0]}/" for name in deeper})
        return {"items": [self.facts(prefix + name) for name in below if name not in deeper], "prefixes": prefixes}

    def answer(self, status, body):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)


if __name__ == "__main__":
    with ThreadingHTTPServer((HOST, int(sys.argv[1])), Api) as server:
        server.folder = Path(sys.argv[2])
        server.serve_forever()
