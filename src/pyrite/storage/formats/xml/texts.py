"""A column of XML documents, read at once as the records of a file are."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyrite.model import types as t
from pyrite.native.arrow import arrow_type
from pyrite.native.buffers import slots, truths
from pyrite.native.xml.options import XmlOptions
from pyrite.storage.formats import arrays, decoding
from pyrite.storage.formats.xml.columns import read_batch
from pyrite.storage.formats.xml.forest import Forest, Unusual

# So few are read sooner one by one.
_FEW_DOCUMENTS = 50
_DECLARATION = r"""^<\?xml version=(?:"1\.0"|'1\.0')(?: encoding=(?:"(?i:utf-8)"|'(?i:utf-8)'))? ?\?>"""
_ONE_ELEMENT = r"(?s)^[ \t\r\n]*<[^!?].*>[ \t\r\n]*$"


def read_ordinary(schema: t.StructType, options: XmlOptions, texts: pa.Array) -> pa.Array:
    """A struct for each document, or NULL for those that must be read one by one."""
    if len(texts) > _FEW_DOCUMENTS and len(schema):
        texts = pc.replace_substring_regex(texts, _DECLARATION, "", max_replacements=1)
        is_element = pc.match_substring_regex(texts, _ONE_ELEMENT)
        with suppress(Unusual):
            documents = texts.filter(is_element)
            forest = Forest(bytes(decoding.bytes_in(documents)), options)
            if forest.records_in(slots(pc.binary_length(documents), np.int32)) == list(range(1, len(documents) + 1)):
                places = np.flatnonzero(truths(is_element))
                return arrays.spread(read_batch(schema, options, forest).to_struct_array(), places, len(texts))
    return pa.nulls(len(texts), arrow_type(schema))
