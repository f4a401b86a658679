"""Google Cloud Storage, on a stand-in that only lists, as its JSON API does."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from servers import HOST

from pyrite.storage import filesystems

NAMES = ["t/", "t/a", "t/marked/", "t/p=1/q=1/x", "t/p=1/y", "t/p=2/z", "tt/other"]


class Lists(BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        prefix = query.get("prefix", "")
        below = [name.removeprefix(prefix) for name in NAMES if name.startswith(prefix)]
        deeper = [name for name in below if "delimiter" in query and "/" in name.rstrip("/")]
        items = [{"bucket": "b", "name": prefix + name, "size": "0"} for name in below if name not in deeper]
        prefixes = sorted({f"{prefix}{name.partition('/')[0]}/" for name in deeper})
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"items": items, "prefixes": prefixes}).encode())


def test_a_folder_needs_no_marker_to_be_listed():
    with ThreadingHTTPServer((HOST, 0), Lists) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://{HOST}:{server.server_port}"
        fs = filesystems.at("gs://b/t", {"fs.gs.auth.type": "UNAUTHENTICATED", "fs.gs.storage.root.url": url})
        found = {entry.path.removeprefix("gs://b/t/"): entry.is_folder for entry in fs.children("gs://b/t")}
        server.shutdown()
    assert found == {"a": False, "marked": True, "p=1": True, "p=2": True}
