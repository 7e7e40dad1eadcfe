"""Reading attempts, one by one or in the app."""

from adjudicate.project.base import Subject


class Reading(Subject):
    pass
