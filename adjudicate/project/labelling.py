"""Giving labels, taking them back, and settling them."""

from adjudicate.errors import UserError
from adjudicate.model import Action
from adjudicate.project.base import Subject


class Labelling(Subject):
    def undo(self) -> Action:
        """Take back your last label, comment or merge, and return what that was."""
        with self._store() as store:
            if action := store.actions.undo(self.reviewer):
                return action
        raise UserError(f"{self.reviewer} has nothing to undo.")
