"""DataFrames, RDDs, tables and checkpoints on S3 and Azure."""

import base64
import gc
import gzip
import hmac
import io
import subprocess
import sys
import traceback
from urllib.parse import urlencode

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from frames import rows
from obstore.store import from_url
from proxy import proxy_to

from pyrite import SparkFiles
from pyrite.errors import PySparkException
from pyrite.sql import functions as F
from pyrite.storage import filesystems

ROWS = [(n, f"v{n}", n % 3) for n in range(30)]


def frame(spark):
    return spark.createDataFrame(ROWS, "id int, v string, p int")


def parquet_bytes(columns, **options):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink, **options)
    return sink.getvalue()


@pytest.mark.parametrize("format", ["parquet", "csv", "json", "orc", "avro"])
def test_formats(spark, bucket, format):
    path = f"{bucket.url}/a b/t"
    frame(spark).write.format(format).option("header", True).partitionBy("p").save(path)
    read = spark.read.format(format).options(header=True, inferSchema=True).load(path)
    assert rows(read) == ROWS
    assert rows(read.where("p = 1")) == [row for row in ROWS if row[2] == 1]
    assert {name.partition("/")[0] for name in bucket.names("a b/t")} == {"_SUCCESS", "p=0", "p=1", "p=2"}


def test_save_modes(spark, bucket):
    path = f"{bucket.url}/t"
    spark.range(2).write.parquet(path)
    with pytest.raises(PySparkException, match="PATH_ALREADY_EXISTS"):
        spark.range(5).write.parquet(path)
    spark.range(5).write.mode("ignore").parquet(path)
    spark.range(2, 4).write.mode("append").parquet(path)
    spark.read.parquet(path).selectExpr("id * 10 AS id").write.mode("overwrite").parquet(path)
    assert rows(spark.read.parquet(path)) == [(0,), (10,), (20,), (30,)]
    assert sorted(pq.read_table("t", filesystem=bucket.client)["id"].to_pylist()) == [0, 10, 20, 30]


def test_odd_partition_values(spark, bucket):
    values = [(1, "a b+c"), (2, "x/y%20"), (3, "é=?#*"), (4, None)]
    spark.createDataFrame(values, "id int, p string").write.partitionBy("p").parquet(f"{bucket.url}/t")
    assert rows(spark.read.parquet(f"{bucket.url}/t/")) == values


def test_globs_and_the_top_of_a_bucket(spark, bucket):
    for name in ("a/1.txt", "a/2.log", "b/3.txt", "c/4.txt", "a/_5.txt", "6.txt"):
        bucket.put(name, name.encode())

    def read(pattern):
        return [value for (value,) in rows(spark.read.text(bucket.url + pattern))]

    assert read("/*/*.txt") == ["a/1.txt", "b/3.txt", "c/4.txt"]
    assert read("/{a,c}") == ["a/1.txt", "a/2.log", "c/4.txt"]
    assert read("/[^a]/3.txt") == ["b/3.txt"]
    assert read("") == read("/") == ["6.txt"]
    for pattern in ("/z", "/a/*.csv"):
        with pytest.raises(PySparkException, match="PATH_NOT_FOUND") as raised:
            read(pattern)
        assert bucket.url + pattern in str(raised.value)


def test_urls_are_shown(spark, bucket):
    bucket.put("d/x.csv.gz", gzip.compress(b"1\n"))
    bucket.put("p/x.parquet", parquet_bytes({"a": [1]}))
    for df, name in [
        (spark.read.csv(f"{bucket.url}/d"), "d/x.csv.gz"),
        (spark.read.parquet(f"{bucket.url}/p"), "p/x.parquet"),
    ]:
        url = f"{bucket.url}/{name}"
        shown = df.select(F.input_file_name(), "_metadata.file_path", "_metadata.file_name").first()
        assert tuple(shown) == (url, url, name[2:])
        assert df.inputFiles() == [url]
    row = spark.read.format("binaryFile").load(f"{bucket.url}/d").first()
    assert (row.path, gzip.decompress(row.content)) == (f"{bucket.url}/d/x.csv.gz", b"1\n")


@pytest.mark.parametrize("format", ["parquet", "csv", "json", "orc"])
def test_a_bad_file_is_named(spark, s3, format):
    s3.put("d/bad", b"not a number\n")
    with pytest.raises(PySparkException, match=f"{s3.url}/d/bad") as raised:
        spark.read.format(format).schema("a int").load(f"{s3.url}/d").collect()
    assert "pyrite-file" not in str(raised.value)


def test_a_replaced_or_deleted_file(spark, bucket):
    bucket.put("d/x", parquet_bytes({"a": [1, 2]}))
    df = spark.read.parquet(f"{bucket.url}/d")
    assert df.where("a = 2").count() == 1
    bucket.put("d/x", parquet_bytes({"a": [3, 4]}))
    assert rows(df.where("a > 2")) == [(3,), (4,)]
    bucket.client.delete_file("d/x")
    with pytest.raises(PySparkException, match="FILE_NOT_EXIST"):
        df.collect()


def test_a_file_that_is_replaced_during_a_query_fails_it(spark, s3, proxy):
    first, second = (parquet_bytes({"a": range(n, n + 100_000)}, compression="none") for n in (0, 1))
    s3.put("x", first)
    df = spark.read.parquet(f"{s3.url}/x")
    proxy.before = lambda method, path: s3.put("x", second) if method == "GET" else None
    with pytest.raises(PySparkException, match=f"{s3.url}/x changed while"):
        df.selectExpr("sum(a)").collect()


def test_parquet_fetches_only_what_it_needs(spark, s3, proxy):
    count = 400_000
    data = parquet_bytes({name: range(count) for name in "abcde"}, row_group_size=count // 10, compression="none")
    s3.put("x", data)
    df = spark.read.parquet(f"{s3.url}/x")
    for query, answer, share in [
        (df.selectExpr("count(*)"), count, 0.02),
        (df.selectExpr("sum(c)"), sum(range(count)), 0.25),
        (df.where("a < 10").selectExpr("sum(b)"), 45, 0.06),
    ]:
        assert query.first()[0] == answer
        assert sum(proxy.received) < share * len(data)
        proxy.reset()


@pytest.mark.parametrize("format", ["parquet", "csv", "orc"])
def test_pruned_files_are_not_fetched(spark, s3, proxy, format):
    frame(spark).write.format(format).partitionBy("p").save(f"{s3.url}/t")
    proxy.reset()
    assert len(spark.read.format(format).load(f"{s3.url}/t").where("p = 2").collect()) == 10
    assert {path.split("/")[3] for path in proxy.downloads()} == {"p=0", "p=2"}  # The first gives the schema.


def test_rdds(sc, bucket):
    lines = [f"line {n}" for n in range(50_000)]
    sc.parallelize(lines, 2).saveAsTextFile(f"{bucket.url}/text")
    assert bucket.names("text") == ["_SUCCESS", "part-00000", "part-00001"]
    assert sc.textFile(f"{bucket.url}/text", 7).collect() == lines
    with pytest.raises(PySparkException, match="PATH_ALREADY_EXISTS"):
        sc.parallelize(lines).saveAsTextFile(f"{bucket.url}/text")
    sc.parallelize(lines, 1).saveAsTextFile(f"{bucket.url}/gz", "org.apache.hadoop.io.compress.GzipCodec")
    assert sc.textFile(f"{bucket.url}/gz/*.gz").collect() == lines
    assert sc.wholeTextFiles(f"{bucket.url}/gz").keys().collect() == [f"{bucket.url}/gz/part-00000.gz"]
    sc.parallelize(lines, 1).saveAsPickleFile(f"{bucket.url}/pickles")
    assert sc.pickleFile(f"{bucket.url}/pickles", 3).collect() == lines
    bucket.put("records", b"aabb")
    assert sc.binaryRecords(f"{bucket.url}/records", 2).collect() == [b"aa", b"bb"]


def test_checkpoints(spark, sc, bucket):
    sc.setCheckpointDir(f"{bucket.url}/checkpoints")
    rdd = sc.parallelize(range(100), 2).map(abs)
    rdd.checkpoint()
    assert rdd.sum() == rdd.sum() == 4950
    assert rdd.getCheckpointFile().startswith(f"{bucket.url}/checkpoints/")
    assert rows(frame(spark).checkpoint()) == ROWS


def test_added_files(sc, s3):
    s3.put("lib/remote-words.txt", b"hello")
    sc.addFile(f"{s3.url}/lib/remote-words.txt")

    def read(_):
        with open(SparkFiles.get("remote-words.txt")) as file:
            return file.read()

    assert sc.parallelize([1]).map(read).collect() == ["hello"]


def test_tables(spark, bucket):
    spark.sql(f"CREATE DATABASE far LOCATION '{bucket.url}/far'")
    try:
        frame(spark).write.partitionBy("p").saveAsTable("far.t")
        spark.sql("INSERT OVERWRITE far.t PARTITION (p = 1) VALUES (99, 'new')")
        spark.sql("ALTER TABLE far.t DROP PARTITION (p = 2)")
        spark.sql("ALTER TABLE far.t RENAME TO far.u")
        assert rows(spark.table("far.u")) == [*[row for row in ROWS if row[2] == 0], (99, "new", 1)]
        assert bucket.names("far/t") == []
    finally:
        spark.sql("DROP DATABASE far CASCADE")
    assert bucket.names("far") == []


def test_settings_of_the_session_of_a_read_and_of_one_bucket(spark, s3_bucket):
    url, settings = s3_bucket.url, s3_bucket.settings
    frame(spark).write.options(**settings).parquet(f"{url}/t")
    assert spark.read.options(**settings).parquet(url.replace("s3a:", "s3:") + "/t").count() == 30
    for key, value in settings.items():
        spark.conf.set(key, value)
    assert spark.read.parquet(url.replace("s3a:", "s3n:") + "/t").count() == 30
    spark.conf.set("fs.s3a.secret.key", "not-the-secret")
    with pytest.raises(PySparkException, match="ACCESS_DENIED"):
        spark.read.parquet(f"{url}/t")
    spark.conf.set(f"fs.s3a.bucket.{url[6:]}.secret.key", settings["fs.s3a.secret.key"])
    assert spark.read.parquet(f"{url}/t").count() == 30


def _aws(service, settings):
    keys = {"aws_access_key_id": settings["fs.s3a.access.key"], "aws_secret_access_key": settings["fs.s3a.secret.key"]}
    return boto3.client(service, "us-east-1", endpoint_url=settings["fs.s3a.endpoint"], **keys)


def test_a_session_token(spark, s3_bucket):
    s3_bucket.put("x", b"a")
    role = {"RoleArn": "arn:aws:iam::123456789012:role/any", "RoleSessionName": "test"}
    granted = _aws("sts", s3_bucket.settings).assume_role(**role)["Credentials"]
    options = s3_bucket.settings | {
        "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider",
        "fs.s3a.access.key": granted["AccessKeyId"],
        "fs.s3a.secret.key": granted["SecretAccessKey"],
        "fs.s3a.session.token": granted["SessionToken"],
    }
    assert rows(spark.read.options(**options).text(f"{s3_bucket.url}/x")) == [("a",)]


def test_anonymous_access(spark, s3_bucket, minio):
    s3_bucket.put("x", b"a")
    name = s3_bucket.url[6:]
    reader = spark.read.option("fs.s3a.endpoint", minio).option("fs.s3a.connection.ssl.enabled", False)
    reader.option("fs.s3a.aws.credentials.provider", "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider")
    with pytest.raises(PySparkException, match="ACCESS_DENIED"):
        reader.text(f"{s3_bucket.url}/x")
    grant = f'"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::{name}/*"'
    policy = f'{{"Version": "2012-10-17", "Statement": [{{{grant}}}]}}'
    _aws("s3", s3_bucket.settings).put_bucket_policy(Bucket=name, Policy=policy)
    assert rows(reader.text(f"{s3_bucket.url}/x")) == [("a",)]


def test_a_shared_access_signature(spark, azure_bucket, azurite):
    azure_bucket.put("d/x", b"a")
    container = azure_bucket.url[8:].partition("@")[0]
    key = base64.b64decode(azure_bucket.settings["fs.azure.account.key.acct.dfs.core.windows.net"])
    fields = {"sp": "rl", "ss": "b", "srt": "sco", "st": "", "se": "2099-01-01T00:00:00Z", "sip": "", "spr": ""}
    fields["sv"] = "2019-12-12"
    signature = hmac.digest(key, "\n".join(["acct", *fields.values(), ""]).encode(), "sha256")
    token = urlencode({name: value for name, value in fields.items() if value} | {"sig": base64.b64encode(signature)})
    spark.conf.set("fs.azure.abfs.endpoint", f"http://{azurite}")
    spark.conf.set(f"fs.azure.sas.{container}.acct.blob.core.windows.net", token)
    assert rows(spark.read.text(f"wasbs://{container}@acct.blob.core.windows.net/d")) == [("a",)]
    assert "sig=" not in str(spark.sql("SET").collect())


_PROGRAM = """
import sys
from pyrite.sql import SparkSession
spark = SparkSession.builder.master("local[2]").getOrCreate()
sc, url = spark.sparkContext, sys.argv[1]
sc.parallelize("ab").saveAsTextFile(url + "/t")
print(sc.textFile(url + "/t").collect())
spark.read.text(url + "/t").explain(True)
spark.sql("SET").show(truncate=False)
print(sc.getConf().toDebugString())
missing = sc.textFile(url + "/t")
missing.getNumPartitions()
spark.range(1).write.mode("overwrite").json(url + "/t")
missing.collect()
"""


@pytest.mark.parametrize("source", ["settings", "environment", "profile"])
def test_a_submitted_program_gets_its_keys_and_shows_none(s3_bucket, tmp_path, monkeypatch, source):
    settings = dict(s3_bucket.settings)
    secret = settings["fs.s3a.secret.key"]
    if source != "settings":
        keys = {"aws_access_key_id": settings.pop("fs.s3a.access.key"), "aws_secret_access_key": secret}
        del settings["fs.s3a.secret.key"]
        (tmp_path / "keys").write_text("[default]\n" + "".join(f"{name}={value}\n" for name, value in keys.items()))
        variables = keys if source == "environment" else {"aws_shared_credentials_file": str(tmp_path / "keys")}
        for name, value in variables.items():
            monkeypatch.setenv(name.upper(), value)
    (tmp_path / "job.py").write_text(_PROGRAM)
    flags = [f"--conf=spark.hadoop.{key}={value}" for key, value in settings.items()]
    flags += ["--conf=spark.eventLog.enabled=true", f"--conf=spark.eventLog.dir={tmp_path}/log"]
    command = [f"{sys.prefix}/bin/pyrite", "submit", *flags, tmp_path / "job.py", s3_bucket.url]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert "['a', 'b']" in done.stdout, done.stderr
    assert f"{s3_bucket.url}/t/part-0000" in done.stderr
    (log,) = (tmp_path / "log").iterdir()
    assert secret not in done.stdout + done.stderr + log.read_text()


def test_a_wrong_key_is_not_shown(spark, bucket):
    wrong = "d3Jvbmcta2V5LW9mLXRlc3Rz"
    options = {key: wrong for key in bucket.settings if "secret" in key or "account.key" in key}
    with pytest.raises(PySparkException, match="ACCESS_DENIED") as raised:
        spark.range(1).write.options(**options).parquet(f"{bucket.url}/t")
    assert wrong not in "".join(traceback.format_exception(raised.value))


def test_submit_fetches_its_modules(s3_bucket, tmp_path):
    s3_bucket.put("far.py", b"WORD = 'hello'")
    (tmp_path / "job.py").write_text("import far; print(far.WORD)")
    flags = [f"--conf=spark.hadoop.{key}={value}" for key, value in s3_bucket.settings.items()]
    command = [f"{sys.prefix}/bin/pyrite", "submit", *flags, f"--py-files={s3_bucket.url}/far.py", tmp_path / "job.py"]
    assert subprocess.check_output(command, text=True) == "hello\n"


@pytest.mark.parametrize("format", ["parquet", "json"])
def test_rows_outlive_their_dataframe(spark, s3, format):
    frame(spark).write.format(format).save(f"{s3.url}/t")
    reader = spark.read.format(format)
    rdd, iterator = reader.load(f"{s3.url}/t").rdd, reader.load(f"{s3.url}/t").toLocalIterator()
    gc.collect()
    assert rdd.count() == rdd.count() == len(list(iterator)) == 30


def test_the_settings_that_alluxio_gives_its_s3_client(spark, s3_bucket):
    """MinIO stands in for Alluxio's proxy."""
    names = ["fs.alluxio.s3.endpoint", "alluxio.security.login.username", "fs.alluxio.s3.secret.key"]
    options = dict(zip(names, s3_bucket.settings.values(), strict=True))
    path = f"alluxio://127.0.0.1:19998/{s3_bucket.url[6:]}/t"
    frame(spark).write.options(**options).parquet(path)
    assert rows(spark.read.options(**options).parquet(path)) == ROWS


def test_delta(spark, bucket):
    frame(spark).write.format("delta").save(f"{bucket.url}/t")
    assert rows(spark.read.format("delta").load(f"{bucket.url}/t")) == ROWS


def test_a_file_of_many_pieces(spark, sc, bucket):
    lines = sc.range(45, numSlices=1).map(lambda n: f"{n:07}" * 150_000)
    lines.saveAsTextFile(f"{bucket.url}/t")
    assert spark.read.text(f"{bucket.url}/t").rdd.keys().collect() == lines.collect()


def put_unchecked(bucket, path, data, **attributes):
    arguments = filesystems.at(bucket.url, bucket.settings).obstore_arguments()
    from_url(bucket.url, **arguments).put(path, data, attributes=attributes)


def test_folders_as_hadoop_marks_them_on_azure(spark, sc, azure):
    for path in ("t/p=1/x", "t/p=2/x"):
        azure.put(path, b"a")
    azure.put("t/p=2/empty", b"")
    for folder in ("t", "t/p=1", "t/p=2", "t/p=3", "new"):
        put_unchecked(azure, folder, b"", hdi_isfolder="true")
    table, new = f"{azure.url}/t", f"{azure.url}/new"
    assert rows(spark.read.text(table)) == [("a", 1), ("a", 2)]
    assert sc.textFile(f"{table}/*").collect() == ["a", "a"]
    spark.read.text(table).write.mode("append").partitionBy("p").text(new)
    spark.read.text(new).where("p = 2").write.mode("overwrite").partitionBy("p").text(table)
    assert rows(spark.read.text(table)) == [("a", 2)]
    fs = filesystems.at(table, azure.settings)
    fs.make_folder(table)
    fs.delete(table)
    assert not fs.exists(table)
    assert [entry.path for entry in fs.children(azure.url)] == [new]


def test_folders_as_hadoop_marks_them_on_s3(spark, s3):
    for path, data in {"t/p=1/x": b"a", "t/p=1_$folder$": b"", "t/p=2_$folder$": b"", "t_$folder$": b""}.items():
        s3.put(path, data)
    assert rows(spark.read.text(f"{s3.url}/t")) == [("a", 1)]


def test_a_whole_write_to_azure_is_never_seen_in_part(azure_bucket, azurite):
    azure_bucket.put("d/x", b"old")
    seen = set()

    def look(method, path):
        seen.add(azure_bucket.client.open_input_file("d/x").read())

    with proxy_to(azurite) as proxy:
        proxy.before = look
        fs = filesystems.at(azure_bucket.url, azure_bucket.settings | {"fs.azure.abfs.endpoint": proxy.url})
        fs.write_whole(f"{azure_bucket.url}/d/x", b"new")
        look("", "")
    assert seen == {b"old", b"new"}
    assert azure_bucket.names("d") == ["x"]
