"""Which hits belong together."""

from adjudicate.project.base import Subject


class Suggesting(Subject):
    pass
