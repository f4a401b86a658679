"""HDFS, on local files behind a client that reports errors as pyarrow's does over libhdfs."""

import errno
import os
import uuid

import pytest
from pyarrow import fs

from pyrite.errors import PySparkException


class Client(fs.LocalFileSystem):
    unreachable = ()
    """The paths for which the name node gives an error."""

    def get_file_info(self, wanted):
        path = getattr(wanted, "base_dir", wanted)
        if isinstance(wanted, str):
            return fs.FileInfo(path, fs.FileType.NotFound) if path in self.unreachable else super().get_file_info(path)
        if path in self.unreachable and not wanted.allow_not_found:
            raise OSError(255, "HDFS list directory failed")
        infos = [] if path in self.unreachable else super().get_file_info(wanted)
        return [info for info in infos if os.path.dirname(info.path) not in self.unreachable]

    def delete_file(self, path):
        if not os.path.exists(path):
            raise OSError(errno.EIO, "HDFS delete failed")
        super().delete_file(path)


@pytest.fixture
def url(tmp_path, monkeypatch):
    monkeypatch.setattr(fs, "HadoopFileSystem", lambda **arguments: Client())
    return f"hdfs://{uuid.uuid4().hex}.invalid{tmp_path}/t"


def test_a_folder_is_written_appended_to_and_overwritten(spark, url):
    for mode, expected in [("error", [0, 1]), ("append", [0, 0, 1, 1]), ("overwrite", [0, 1])]:
        spark.range(2).selectExpr("id", "id AS p").write.parquet(url, mode, "p")
        assert sorted(row.id for row in spark.read.parquet(url).collect()) == expected


@pytest.mark.parametrize("folder", ["t", "t/p=1"])
def test_an_error_of_the_name_node_is_not_taken_for_a_missing_folder(spark, url, tmp_path, monkeypatch, folder):
    spark.range(2).selectExpr("id", "id AS p").write.parquet(str(tmp_path / "t"), partitionBy="p")
    monkeypatch.setattr(Client, "unreachable", [str(tmp_path / folder)])
    with pytest.raises(PySparkException, match="list directory failed"):
        spark.read.parquet(url).count()
