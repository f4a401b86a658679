"""Object stores for the tests that need a server. Run these with `make test-services`."""

import os
import uuid
from pathlib import Path
from typing import NamedTuple

import pytest
from proxy import proxy_to
from pyarrow import fs
from servers import BIN, HOST, NODE_BIN, free_port, serving

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

S3_KEY, S3_SECRET = "testkey", "minio-secret-of-tests"
AZURE_ACCOUNT, AZURE_KEY = "acct", "YXp1cmUta2V5LW9mLXRlc3Rz"
AZURITE_FIX = Path(__file__).parents[1] / "support/azurite.js"


class Bucket(NamedTuple):
    """A new, empty bucket or container."""

    url: str
    settings: dict
    """Hadoop's settings for it."""
    client: fs.FileSystem
    """A way to its files that does not go through Pyrite. Paths are relative to the bucket."""

    def put(self, path, data):
        with self.client.open_output_stream(path, compression=None) as stream:
            stream.write(data)

    def names(self, folder):
        infos = self.client.get_file_info(fs.FileSelector(folder, allow_not_found=True, recursive=True))
        return sorted(info.path.removeprefix(f"{folder}/") for info in infos if info.is_file)


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    """Its address."""
    port = free_port()
    env = {"MINIO_ROOT_USER": S3_KEY, "MINIO_ROOT_PASSWORD": S3_SECRET, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    folder = tmp_path_factory.mktemp("minio")
    command = [BIN / "minio", "server", folder / "data", "--certs-dir", folder / "certs", "--address", f"{HOST}:{port}"]
    with serving(command, port, env):
        yield f"{HOST}:{port}"


@pytest.fixture(scope="session")
def azurite():
    """Its address."""
    port = free_port()
    flags = ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent"]
    program = ["node", "--require", AZURITE_FIX, NODE_BIN / "azurite-blob"]
    command = [*program, "--blobHost", HOST, "--blobPort", port, *flags]
    with serving(command, port, {"AZURITE_ACCOUNTS": f"{AZURE_ACCOUNT}:{AZURE_KEY}"}):
        yield f"{HOST}:{port}"


@pytest.fixture(scope="module")
def endpoint():
    """The URL of a new moto, which mocks the services of AWS."""
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer(HOST, 0, verbose=False)
    server.start()
    yield f"http://{HOST}:{server.get_host_and_port()[1]}"
    server.stop()


def _new_bucket(client):
    name = f"b{uuid.uuid4().hex[:12]}"
    client.create_dir(name)
    return name, fs.SubTreeFileSystem(name, client)


@pytest.fixture
def s3_bucket(minio):
    name, client = _new_bucket(
        fs.S3FileSystem(
            access_key=S3_KEY,
            secret_key=S3_SECRET,
            endpoint_override=f"http://{minio}",
            region="us-east-1",
            allow_bucket_creation=True,
            retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=10),  # MinIO listens before it is ready.
        )
    )
    settings = {"fs.s3a.endpoint": f"http://{minio}", "fs.s3a.access.key": S3_KEY, "fs.s3a.secret.key": S3_SECRET}
    return Bucket(f"s3a://{name}", settings, client)


@pytest.fixture
def azure_bucket(azurite):
    places = {"blob_storage_authority": azurite, "dfs_storage_authority": azurite}
    schemes = {"blob_storage_scheme": "http", "dfs_storage_scheme": "http"}
    name, client = _new_bucket(fs.AzureFileSystem(AZURE_ACCOUNT, account_key=AZURE_KEY, **places, **schemes))
    host = f"{AZURE_ACCOUNT}.dfs.core.windows.net"
    settings = {"fs.azure.abfs.endpoint": f"http://{azurite}", f"fs.azure.account.key.{host}": AZURE_KEY}
    return Bucket(f"abfss://{name}@{host}", settings, client)


def _configured(bucket, spark):
    configuration = spark.sparkContext._jsc.hadoopConfiguration()
    for key, value in bucket.settings.items():
        configuration.set(key, value)
    yield bucket
    for key in bucket.settings:
        configuration.unset(key)


@pytest.fixture
def s3(s3_bucket, spark):
    """A bucket whose settings `spark` and `sc` have."""
    yield from _configured(s3_bucket, spark)


@pytest.fixture
def azure(azure_bucket, spark):
    """A container whose settings `spark` and `sc` have."""
    yield from _configured(azure_bucket, spark)


@pytest.fixture(params=["s3", "azure"])
def bucket(request):
    """Each of the two in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def proxy(s3, minio, spark):
    """All that `spark` and `sc` ask of the bucket `s3` goes through it."""
    with proxy_to(minio) as running:
        spark.sparkContext._jsc.hadoopConfiguration().set("fs.s3a.endpoint", running.url)
        yield running
