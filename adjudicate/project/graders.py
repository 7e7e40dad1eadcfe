from adjudicate.project.base import Subject


class Graders(Subject):
    pass
