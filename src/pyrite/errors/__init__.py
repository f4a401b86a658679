"""The exception classes, under PySpark's import path."""

from pyrite.model.errors import *
