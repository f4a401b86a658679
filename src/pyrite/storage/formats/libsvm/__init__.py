"""The format `libsvm`."""

from pyrite.storage.formats.libsvm.format import LibSvm
