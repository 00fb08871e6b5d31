"""sdrank."""
