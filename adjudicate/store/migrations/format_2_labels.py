"""Format 2: labels that know their question, and marks, rulings, causes and sheets."""

from sqlite_utils import Database


def m002_labels(db: Database) -> None:
    db.executescript(_TABLES + _QUESTIONS_OF_OLD_LABELS + _STATE)


_TABLES = """
ALTER TABLE actions ADD COLUMN sitting TEXT;
ALTER TABLE labels ADD COLUMN question TEXT; -- it counts where a member has the same
DROP INDEX labels_by_transcript;
CREATE INDEX labels_by_transcript ON labels (transcript, label);

CREATE TABLE marks (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    attempt TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    at TEXT NOT NULL,
    message INTEGER, -- from 1; null takes the mark away
    quote TEXT
);
CREATE INDEX marks_by_attempt ON marks (attempt, reviewer);

CREATE TABLE causes (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    attempt TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    at TEXT NOT NULL,
    cause TEXT -- null takes the cause away
);
CREATE INDEX causes_by_attempt ON causes (attempt);

CREATE TABLE rulings (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    reviewer TEXT NOT NULL,
    at TEXT NOT NULL,
    label TEXT NOT NULL CHECK (label IN ('failure', 'ok', 'unsure')),
    question TEXT,
    reply TEXT,
    category TEXT,
    attempt TEXT, -- in place of a reply, for a verdict on a group
    cause TEXT,
    CHECK ((reply IS NULL) != (attempt IS NULL))
);
CREATE INDEX rulings_by_subject ON rulings (attempt, reply);

-- What a sheet's row said when it was last taken.
CREATE TABLE sheet_rows (
    id INTEGER PRIMARY KEY,
    action INTEGER REFERENCES actions, -- null if taking the sheet changed nothing
    key TEXT NOT NULL,
    label TEXT,
    note TEXT NOT NULL,
    held TEXT -- the reviewer's label in the store just afterwards
);
CREATE INDEX sheet_rows_by_key ON sheet_rows (key);

-- Attempts whose id or question an import has corrected.
CREATE TABLE corrections (
    old TEXT PRIMARY KEY,
    old_question TEXT,
    attempt TEXT NOT NULL,
    question TEXT
) WITHOUT ROWID;

-- Only in a store that `ask` wrote.
CREATE TABLE requests (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    asker TEXT NOT NULL,
    text TEXT NOT NULL
);
"""

# Of the runs that hold its attempt, a label goes to one with the rubric that it recorded, else
# to the last that was imported before it was given.
_QUESTIONS_OF_OLD_LABELS = """
UPDATE labels SET question = 'unknown'; -- where its run is gone: until an import adopts it
UPDATE labels SET question = chosen.question FROM (
    SELECT l.id, m.question, row_number() OVER (
        PARTITION BY l.id ORDER BY
            l.rubric IS (
                SELECT group_concat(rubric, char(10, 10)) FROM (
                    SELECT DISTINCT json_extract(value, '$.rubric') AS rubric
                    FROM json_each(a.body, '$.grades')
                    WHERE json_extract(value, '$.deciding') IS NOT 0
                )
            ) DESC,
            s.id = r.snapshot DESC, r.imported_at <= l.at DESC, r.imported_at DESC
    ) AS rank
    FROM labels l CROSS JOIN members m ON m.attempt = l.attempt
    CROSS JOIN snapshots s ON s.id = m.snapshot CROSS JOIN runs r ON r.id = s.run
    CROSS JOIN attempts a ON a.row = m.row
) chosen WHERE chosen.id = labels.id AND chosen.rank = 1;
"""


def _current(table: str, *subject: str) -> str:
    same = " AND ".join(f"s.{column} IS {table}.{column}" for column in subject)
    return f"""
FROM {table} WHERE id = (
    SELECT max(s.id) FROM {table} s CROSS JOIN standing_actions a ON a.id = s.action
    WHERE {same}
)"""


_STATE = f"""
CREATE VIEW current_marks AS SELECT * {_current("marks", "attempt", "reviewer")};
CREATE VIEW current_causes AS SELECT * {_current("causes", "attempt")};
CREATE VIEW current_rulings AS
SELECT * {_current("rulings", "attempt", "reply", "question", "category", "reviewer")};

DROP VIEW current_labels;
CREATE VIEW current_labels AS
SELECT *, (
    SELECT nullif(note, '') FROM current_notes n
    WHERE n.attempt = labels.attempt AND n.reviewer = labels.reviewer
) AS note {_current("labels", "attempt", "question", "reviewer", "final")};

-- For an attempt and a question: the newest final label, else the one answer given, else unsure.
-- It has no GROUP BY, so that a join on the attempt uses an index.
DROP VIEW verdicts;
CREATE VIEW verdicts AS
SELECT attempt, question, coalesce(
    (
        SELECT label FROM current_labels l
        WHERE l.attempt = labels.attempt AND l.question IS labels.question AND l.final
        ORDER BY l.at DESC, l.id DESC
    ),
    (
        SELECT CASE WHEN min(label) = max(label) THEN min(label) END FROM current_labels l
        WHERE l.attempt = labels.attempt AND l.question IS labels.question AND l.label != 'unsure'
    ),
    'unsure'
) AS label {_current("labels", "attempt", "question")};
"""
