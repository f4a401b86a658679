"""XML documents in columns. A document type declaration is refused, so no entity is ever resolved."""
