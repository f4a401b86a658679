"""Google Cloud Storage, on a stand-in that only reads."""

import pickle
import sys

import gcs_server
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from servers import HOST, free_port, serving

from pyrite.errors import PySparkException
from pyrite.storage import filesystems


@pytest.fixture
def settings(tmp_path):
    port = free_port()
    with serving([sys.executable, gcs_server.__file__, port, tmp_path], port):
        yield {"fs.gs.auth.type": "UNAUTHENTICATED", "fs.gs.storage.root.url": f"http://{HOST}:{port}"}


@pytest.fixture
def store(tmp_path):
    return lambda objects, generation=1: (tmp_path / "objects.pickle").write_bytes(pickle.dumps((generation, objects)))


def test_a_folder_needs_no_marker_to_be_listed(settings, store):
    store(dict.fromkeys(["t/", "t/a", "t/marked/", "t/p=1/q=1/x", "t/p=1/y", "t/p=2/z", "tt/other"], b""))
    children = filesystems.at("gs://b", settings).children("gs://b/t")
    found = {entry.path.removeprefix("gs://b/t/"): entry.is_folder for entry in children}
    assert found == {"a": False, "marked": True, "p=1": True, "p=2": True}


def test_sizes_and_versions_are_learnt_without_a_download(settings, store, tmp_path):
    content = bytes(range(256)) * 20_000
    store({"x": content})
    fs = filesystems.at("gs://b", settings)
    with fs.open("gs://b/x") as file:
        assert file.seek(0, 2) == len(content)
        assert not (tmp_path / "downloads").exists()
        for start in (4_000_001, 7, 2_000_003):
            file.seek(start)
            assert file.read(10) == content[start : start + 10]
        assert (tmp_path / "downloads").read_text() == "x\n"
        store({"x": content[::-1]}, generation=2)
        file.seek(1_000_000)
        with pytest.raises(PySparkException, match="changed while it was read"):
            file.read(1)
    with pytest.raises(FileNotFoundError):
        fs.open("gs://b/none")


def test_queries(spark, settings, store):
    pq.write_table(pa.table({"a": [1, 2]}), parquet := pa.BufferOutputStream())
    store({"t/p=3/x.parquet": parquet.getvalue().to_pybytes(), "lines/one": b"a", "lines/none": b""})
    reader = spark.read.options(**settings)
    assert reader.parquet("gs://b/t").collect() == [(1, 3), (2, 3)]
    assert reader.text("gs://b/lines").collect() == [("a",)]
