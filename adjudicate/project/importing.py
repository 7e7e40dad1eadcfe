"""Bringing scans in."""

from adjudicate.project.base import Subject


class Importing(Subject):
    pass
