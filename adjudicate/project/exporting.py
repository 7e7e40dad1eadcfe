"""Taking labels out."""

from adjudicate.project.base import Subject


class Exporting(Subject):
    pass
