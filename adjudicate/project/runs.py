"""The runs in a store."""

from adjudicate.project.base import Subject


class Runs(Subject):
    pass
