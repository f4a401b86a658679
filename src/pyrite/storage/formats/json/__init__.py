"""JSON files. What a document means is decided in `pyrite.native.json`."""

from pyrite.storage.formats.json.format import Json
