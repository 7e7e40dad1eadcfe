"""A report's wording."""
