"""What each row of a sheet of labels said when it was last taken."""

from typing import NamedTuple

from adjudicate.store.actions import stands
from adjudicate.store.connection import Queries


class SheetRow(NamedTuple):
    label: str | None
    note: str
    held: str | None
    """The reviewer's label in the store at that time."""


class Sheets(Queries):
    def last(self, key: str) -> SheetRow | None:
        row = self._sql.execute(
            f"""
            SELECT label, note, held FROM sheet_rows r WHERE key = ? AND {stands("r.action")}
            ORDER BY id DESC
            """,
            [key],
        ).fetchone()
        return row and SheetRow(*row)

    def remember(self, action: int | None, key: str, row: SheetRow) -> None:
        """Undoing the action forgets it again."""
        self._sql.insert("sheet_rows", action=action, key=key, **row._asdict())
