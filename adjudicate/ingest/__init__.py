"""Bringing runs from the importers into the store."""
