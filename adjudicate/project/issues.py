"""The issues in a store."""

from adjudicate.project.suggesting import Suggesting


class Issues(Suggesting):
    pass
