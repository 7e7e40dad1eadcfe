"""Label files, and fixtures for other tools."""
