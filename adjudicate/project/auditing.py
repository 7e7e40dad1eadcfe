"""What a run shows before anyone has read it."""

from adjudicate.project.base import Subject


class Auditing(Subject):
    pass
