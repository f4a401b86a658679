"""The format `orc`."""

from pyrite.storage.formats.orc.format import Orc
