"""CSV. Regular files are split by DuckDB and all others by `tokens`; the cells of both are converted by `values`."""

from pyrite.storage.formats.csv.format import Csv
