from adjudicate.project.base import Subject


class Rulings(Subject):
    pass
