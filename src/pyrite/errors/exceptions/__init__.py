"""One of the import paths that PySpark has for the exception classes."""

from pyrite.model.errors import *
