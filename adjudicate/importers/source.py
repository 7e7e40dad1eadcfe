"""Part of the interface that an importer outside this project is written against."""

from adjudicate.files.source import Source

__all__ = ["Source"]
