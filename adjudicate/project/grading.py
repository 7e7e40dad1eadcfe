"""Further graders, and how good each is."""

from adjudicate.project.base import Subject


class Grading(Subject):
    pass
