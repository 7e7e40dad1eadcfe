"""Finding attempts."""

from adjudicate.project.base import Subject


class Browsing(Subject):
    pass
