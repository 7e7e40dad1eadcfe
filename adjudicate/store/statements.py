"""What the tables of marks, causes and rulings have in common."""

from typing import ClassVar, Generic, TypeVar

from adjudicate.model.label import Statement
from adjudicate.store.actions import stands, withdrawn
from adjudicate.store.connection import Queries

Kind = TypeVar("Kind", bound=Statement)


class Statements(Queries, Generic[Kind]):
    table: ClassVar[str]
    subject: ClassVar[tuple[str, ...]]
    """Of the rows that agree in these columns, the last that was not undone stands."""

    def add(self, action: int, statement: Kind) -> None:
        self._sql.insert(self.table, action=action, **statement.model_dump(mode="json"))

    def is_news(self, statement: Kind) -> bool:
        """Whether one from another store is newer than all that this one has on its subject."""
        same = " AND ".join(f"s.{column} IS :{column}" for column in self.subject)
        query = f"""
            SELECT 1 FROM {self.table} s WHERE {same}
            AND (s.at >= :at AND {stands("s.action")} OR s.at = :at AND {withdrawn("s.action")})
        """
        return not self._sql.value(query, statement.model_dump(mode="json"))
