"""Writes text formats: a line for each row, in any encoding and compression."""

from __future__ import annotations

import codecs
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any

from pyrite.model.errors import IllegalArgumentException, not_implemented
from pyrite.native.sql import quote
from pyrite.storage.formats.base import Encoding
from pyrite.storage.options import Options

_CHUNK_BYTES = 1 << 20
_SUFFIXES = {"none": "", "uncompressed": "", "gzip": ".gz", "bzip2": ".bz2", "deflate": ".deflate", "zstd": ".zst"}
_HADOOP_ONLY = ("snappy", "lz4")


def encode_lines(line: str, extension: str, options: Options, header: str | None = None) -> Encoding:
    """`line` is the SQL of a row's text. It honours the options lineSep, encoding and compression."""
    codec = _codec(options)
    charset = encoding_of(options)
    separator = options.text("lineSep", "\n")
    if not separator:
        raise options.invalid("lineSep", "it must not be empty.")
    copy = f"FORMAT csv, HEADER {bool(header)}, QUOTE '', ESCAPE '', NEW_LINE {quote(separator)}"
    is_native = charset == "utf-8" and codec not in ("bzip2", "deflate")
    copy += f", COMPRESSION {codec if is_native and _SUFFIXES[codec] else 'none'}"
    convert = None if is_native else partial(_convert, charset, codec)
    return Encoding([(header or "line", line)], copy, extension + _SUFFIXES[codec], convert)


def encoding_of(options: Options) -> str:
    """Python's name for the character set that the options ask for."""
    name = "encoding" if "encoding" in options else "charset"
    try:
        return codecs.lookup(options.text(name, "utf-8")).name
    except LookupError:
        raise options.invalid(name, "there is no such character set.") from None


def _codec(options: Options) -> str:
    """It may be given as one of Hadoop's classes, such as `org.apache.hadoop.io.compress.GzipCodec`."""
    given = options.find("compression", "codec") or "none"
    name = given.lower().rpartition(".")[2].removesuffix("codec")
    name = {"default": "deflate", "zstandard": "zstd"}.get(name, name)
    if name in _HADOOP_ONLY:
        raise not_implemented(f"writing text with Hadoop's {name} codec")
    if name not in _SUFFIXES:
        message = f"There is no codec {given}. The codecs are {', '.join(_SUFFIXES)}."
        raise IllegalArgumentException(message, "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION")
    return name


def _convert(charset: str, codec: str, source: str, target: str) -> None:
    with open(target, "wb") as file:
        chunks = _encoded(source, charset)
        if codec == "zstd":
            import pyarrow as pa

            file.writelines(pa.compress(chunk, "zstd", asbytes=True) for chunk in chunks)
        elif _SUFFIXES[codec]:
            compressor = _compressor(codec)
            file.writelines(map(compressor.compress, chunks))
            file.write(compressor.flush())
        else:
            file.writelines(chunks)


def _compressor(codec: str) -> Any:
    if codec == "bzip2":
        import bz2

        return bz2.BZ2Compressor()
    return zlib.compressobj(wbits=zlib.MAX_WBITS + 16 * (codec == "gzip"))


def _encoded(path: str, charset: str) -> Iterator[bytes]:
    with open(path, encoding="utf-8", newline="") as file:
        try:
            yield from codecs.iterencode(iter(partial(file.read, _CHUNK_BYTES), ""), charset)
        except UnicodeEncodeError as error:
            message = f"The encoding {charset} has no character {error.object[error.start]!r}. Write UTF-8."
            raise IllegalArgumentException(message, "MALFORMED_CHARACTER_CODING") from None
