"""The places that reviewers marked as decisive."""

from adjudicate.model.mark import Mark
from adjudicate.store.labels import in_snapshot
from adjudicate.store.statements import Statements


class Marks(Statements[Mark]):
    table = "marks"
    subject = ("attempt", "reviewer")

    def on(self, attempt_id: str, *, removed: bool = False) -> list[Mark]:
        """Each reviewer's, oldest first. With `removed`, also those that take a mark away."""
        query = "SELECT * FROM current_marks WHERE attempt = ? AND (? OR message) ORDER BY id"
        return [Mark(**row) for row in self._sql.execute(query, [attempt_id, removed])]

    def marked(self, snapshot: int) -> set[str]:
        query = f"SELECT attempt FROM current_marks k WHERE message AND {in_snapshot('k.attempt')}"
        return set(self._sql.column(query, {"snapshot": snapshot}))
