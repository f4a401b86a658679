"""The format `text`."""

from pyrite.storage.formats.text.format import Text
