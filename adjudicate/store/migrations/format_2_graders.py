"""Format 2: graders outlive their runs, and their grades hold no secret."""

import hashlib
import json

from sqlite_utils import Database

_TABLES = """
CREATE TABLE grader_versions (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    current INTEGER NOT NULL,
    definition TEXT NOT NULL,
    created_at TEXT NOT NULL,
    UNIQUE (name, version)
);

ALTER TABLE graders -- NULL until it has given a verdict
ADD COLUMN version INTEGER REFERENCES grader_versions ON DELETE CASCADE;

CREATE TABLE shown_labels (
    transcript TEXT PRIMARY KEY,
    how TEXT NOT NULL,
    at TEXT NOT NULL -- when its label was first shown as a mistake or an example
);

INSERT INTO grader_versions (name, version, current, definition, created_at)
SELECT name, row_number() OVER (PARTITION BY name ORDER BY min(id)),
    row_number() OVER (PARTITION BY name ORDER BY max(id) DESC) = 1, definition, min(created_at)
FROM graders GROUP BY name, definition;

UPDATE graders SET version = (
    SELECT id FROM grader_versions v
    WHERE v.name = graders.name AND v.definition = graders.definition
);
"""


def m002_graders(db: Database) -> None:
    db.executescript(_TABLES)
    for grader, text in db.execute("SELECT id, definition FROM graders").fetchall():
        definition = json.loads(text)
        if definition["kind"] == "command":
            digest = hashlib.sha256(f"{len(text)}:{text}".encode()).hexdigest()[:20]
            db.execute(
                """
                UPDATE grades SET body = json_set(body, '$.criterion', ?)
                WHERE grader = ? AND json_extract(body, '$.criterion') IS NOT NULL
                """,
                [f"A shell command, not shown since it may hold a key ({digest}).", grader],
            )
        elif definition["kind"] == "judge":
            # Format 1 kept the address, and whatever the server echoed of the parameters.
            db.execute(
                """
                UPDATE grades SET body = json_set(body, '$.reason', 'The server answered '
                    || substr(json_extract(body, '$.reason'), length(:said) + 1, 3) || '.')
                WHERE grader = :grader AND instr(json_extract(body, '$.reason'), :said) = 1
                """,
                {"grader": grader, "said": f"{definition['endpoint']} answered "},
            )
