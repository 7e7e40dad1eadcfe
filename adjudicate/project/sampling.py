"""Choosing what to read."""

from adjudicate.project.base import Subject


class Sampling(Subject):
    pass
