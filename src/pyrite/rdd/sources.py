"""The SparkContext's methods that make an RDD from a collection or from files.

A path is a comma-separated list of files, folders or globs. As on Spark, it is listed when it is first needed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from pyrite.engine import codec
from pyrite.engine.dataset import Dataset, Operator, even_spans
from pyrite.model.masking import masked
from pyrite.rdd.columnar import sources as columnar
from pyrite.rdd.operators import Collection
from pyrite.storage import paths
from pyrite.storage.filesystems.settings import configured
from pyrite.storage.paths import File, PathLike

if TYPE_CHECKING:
    from pyrite.rdd.context import SparkContext
    from pyrite.rdd.rdd import RDD

T = TypeVar("T")

# PySpark deals a list out to partitions in batches of at most this many records.
_DEALT_AT_ONCE = 1024
_DELIMITER = "textinputformat.record.delimiter"
_TEXT_FORMAT = "org.apache.hadoop.mapred.TextInputFormat"


def parallelize(self: SparkContext, c: Iterable[T], numSlices: int | None = None) -> RDD[T]:
    """Distribute a local collection."""
    count = self.defaultParallelism if numSlices is None else int(numSlices)
    if count < 1:
        raise ValueError(f"An RDD needs at least one partition, not {count}.")
    splits: list[Any]
    if isinstance(c, range):
        splits = [c[start:end] for start, end in even_spans(len(c), count)]
    else:
        records = list(c)
        size = max(1, min(len(records) // count, _DEALT_AT_ONCE))
        spans = even_spans(-(-len(records) // size), count)
        splits = [list(codec.encode_records(records[start * size : end * size])) for start, end in spans]
    size = sum(len(s) * columnar.BYTES_PER_RECORD if isinstance(s, range) else sum(map(len, s)) for s in splits)
    is_packed = columnar.pays(self._compile_mode(), size, count)
    return self._rdd(Dataset(columnar.PackedCollection() if is_packed else Collection(), count, splits=splits))


def range_of(
    self: SparkContext, start: int, end: int | None = None, step: int = 1, numSlices: int | None = None
) -> RDD[int]:
    """The numbers of Python's `range`. With no `end`, they go from 0 to `start`."""
    return self.parallelize(range(0, start, step) if end is None else range(start, end, step), numSlices)


def empty(self: SparkContext) -> RDD[Any]:
    """An RDD with no partitions."""
    return self._rdd(Dataset(Collection(), 0))


def _read(
    context: SparkContext,
    path: PathLike,
    reader: Operator,
    plan: Callable[[list[File]], Sequence[Any]],
    packed_reader: Operator | None = None,
) -> Any:
    """`packed_reader` takes the place of `reader` where compiling pays."""
    from pyrite.storage.listing import list_files

    locations = [paths.resolve(each) for each in paths.split_paths(path)]

    def make_dataset() -> Dataset:
        splits = plan(files := list_files(locations, context._conf._settings))
        pays = columnar.pays(context._compile_mode(), sum(file.size for file in files), len(splits))
        return Dataset(packed_reader if packed_reader and pays else reader, len(splits), splits=splits)

    return context._lazy_rdd(make_dataset).setName(masked(str(path)))


def _read_splits(
    context: SparkContext, path: PathLike, reader: Operator, at_least: int | None, packed_reader: Operator | None = None
) -> RDD[Any]:
    from pyrite.storage.lines import plan_splits

    plan = partial(plan_splits, min_splits=at_least or context.defaultMinPartitions)
    return _read(context, path, reader, plan, packed_reader)


def text_file(
    self: SparkContext, name: PathLike, minPartitions: int | None = None, use_unicode: bool = True
) -> RDD[str]:
    """The lines of UTF-8 files, which may be compressed. Without `use_unicode`, they are bytes."""
    from pyrite.rdd.formats.plain import TextLines

    if delimiter := configured(self._conf._settings).get(_DELIMITER):
        pairs = self.hadoopFile(name, _TEXT_FORMAT, "", "", conf={_DELIMITER: delimiter})
        return pairs.values() if use_unicode else pairs.map(lambda pair: pair[1].encode())
    packed_reader = columnar.PackedLines() if use_unicode else None
    return _read_splits(self, name, TextLines(use_unicode), minPartitions, packed_reader)


def whole_text_files(
    self: SparkContext, path: PathLike, minPartitions: int | None = None, use_unicode: bool = True
) -> RDD[tuple[str, str]]:
    """The URL and the text of each file."""
    from pyrite.rdd.formats.plain import WholeFiles, pack_texts

    plan = partial(pack_texts, minPartitions or self.defaultMinPartitions)
    return _read(self, path, WholeFiles(is_text=True, decodes=use_unicode), plan)


def binary_files(self: SparkContext, path: PathLike, minPartitions: int | None = None) -> RDD[tuple[str, bytes]]:
    """The URL and the bytes of each file."""
    from pyrite.rdd.formats.plain import WholeFiles, pack_binaries

    plan = partial(pack_binaries, max(minPartitions or 1, self.defaultParallelism))
    return _read(self, path, WholeFiles(is_text=False, decodes=False), plan)


def binary_records(self: SparkContext, path: PathLike, recordLength: int) -> RDD[bytes]:
    """The records of files that consist of records of one length."""
    from pyrite.rdd.formats.plain import FixedRecords

    if recordLength < 1:
        raise ValueError(f"A record's length must be 1 or more, not {recordLength}.")
    reader = FixedRecords(recordLength)
    return _read(self, path, reader, reader.plan)


def pickle_file(self: SparkContext, name: PathLike, minPartitions: int | None = None) -> RDD[Any]:
    """The records that `saveAsPickleFile` wrote, on Pyrite or on Spark. Loading a pickle can run any code."""
    from pyrite.rdd.formats.pickles import PickledRecords

    return _read_splits(self, name, PickledRecords(), minPartitions)


def sequence_file(
    self: SparkContext,
    path: PathLike,
    keyClass: str | None = None,
    valueClass: str | None = None,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    minSplits: int | None = None,
    batchSize: int = 0,
) -> RDD[tuple[Any, Any]]:
    """The pairs of Hadoop SequenceFiles. The files themselves say what their classes are."""
    from pyrite.rdd.formats import hadoop, sequence

    hadoop.refuse_converters(keyConverter, valueConverter)
    return _read_splits(self, path, sequence.SequenceRecords(), minSplits)


def hadoop_file(
    self: SparkContext,
    path: PathLike,
    inputFormatClass: str,
    keyClass: str,
    valueClass: str,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    conf: Mapping[str, str] | None = None,
    batchSize: int = 0,
) -> RDD[tuple[Any, Any]]:
    """The pairs that Hadoop's text, key-value text or SequenceFile input format would read."""
    from pyrite.rdd.formats import hadoop

    hadoop.refuse_converters(keyConverter, valueConverter)
    options = hadoop.Options(conf, configured(self._conf._settings))
    return _read_splits(self, path, hadoop.reader(inputFormatClass, options), None)


def hadoop_rdd(
    self: SparkContext,
    inputFormatClass: str,
    keyClass: str,
    valueClass: str,
    keyConverter: str | None = None,
    valueConverter: str | None = None,
    conf: Mapping[str, str] | None = None,
    batchSize: int = 0,
) -> RDD[tuple[Any, Any]]:
    """`hadoopFile`, with the path in `conf`."""
    from pyrite.rdd.formats import hadoop

    hadoop.reader(inputFormatClass, options := hadoop.Options(conf))  # An unknown format is the better complaint.
    path = options.require("input")
    return self.hadoopFile(path, inputFormatClass, keyClass, valueClass, keyConverter, valueConverter, conf)
