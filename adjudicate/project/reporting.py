"""Telling someone else."""

from adjudicate.project.base import Subject


class Reporting(Subject):
    pass
