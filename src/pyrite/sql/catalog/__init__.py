"""`spark.catalog`, and the statements about databases and tables."""

from pyrite.sql.catalog.api import Catalog, CatalogMetadata, Column, Database, Function, Table, TablePartition
