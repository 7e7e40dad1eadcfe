"""Looking for missed failures."""

from adjudicate.project.base import Subject


class Hunting(Subject):
    pass
