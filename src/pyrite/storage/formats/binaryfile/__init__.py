"""The format `binaryFile`."""

from pyrite.storage.formats.binaryfile.format import BinaryFile
