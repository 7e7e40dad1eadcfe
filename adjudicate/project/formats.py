from adjudicate.project.base import Subject


class Formats(Subject):
    pass
