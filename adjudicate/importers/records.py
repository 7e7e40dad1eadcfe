"""Part of the interface that an importer outside this project is written against."""

from adjudicate.files.records import MALFORMED, Records

__all__ = ["MALFORMED", "Records"]
