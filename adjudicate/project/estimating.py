"""What the labels come to, in one run or between two."""

from adjudicate.project.base import Subject


class Estimating(Subject):
    pass
