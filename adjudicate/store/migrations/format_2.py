"""Format 2: transcripts stored once, snapshots that share rows, and facts as columns."""

import json
from collections import Counter

from sqlite_utils import Database

from adjudicate.model import Attempt
from adjudicate.store.packing import content, pack, transcript_key

_REBUILT = ("runs", "snapshots", "attempts", "cells", "members")
_ROWS_PER_PAGE = 500
_FACTS = "source_id, trial, transcript, reply, reply_length, question, flags"


def m002_attempts(db: Database) -> None:
    db.executescript(
        """
        DROP VIEW v_attempts;
        DROP VIEW v_issues;
        DROP INDEX attempts_by_snapshot;
        PRAGMA legacy_alter_table = ON; -- so that other tables go on referring to the old names
        """
    )
    for table in _REBUILT:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    db.executescript("PRAGMA legacy_alter_table = OFF;" + _TABLES + _COPY_RUNS)
    for run, files in db.execute("SELECT id, files FROM old_runs").fetchall():
        paths = [{"run": run, "path": json.dumps(path)} for path in json.loads(files)]
        db.table("run_files").insert_all(paths, ignore=True)
    _copy_attempts(db)
    db.executescript(_COPY_MEMBERS)
    for table in _REBUILT:
        db.execute(f"DROP TABLE old_{table}")
    db.executescript(_INDEXES)


def m002_views(db: Database) -> None:
    """The last step, since these stand on every subject's tables."""
    db.executescript(_PUBLIC_VIEWS)


def _copy_attempts(db: Database) -> None:
    db.execute(f"CREATE TEMP TABLE facts (row INTEGER PRIMARY KEY, {_FACTS})")
    digests: Counter[int] = Counter()
    query = f"SELECT row, snapshot, body FROM old_attempts ORDER BY row LIMIT {_ROWS_PER_PAGE}"
    execute = db.conn.execute
    while page := execute(query).fetchall():
        for row, snapshot, whole in page:
            attempt = Attempt.model_validate_json(whole)
            body, messages, _ = pack(attempt)
            key = transcript_key(messages)
            digests[snapshot] += content(key, body)
            if execute("INSERT OR IGNORE INTO transcript_keys VALUES (?, ?)", [key, row]).rowcount:
                execute("INSERT INTO transcripts VALUES (?, ?)", [row, messages.decode()])
            execute(
                """
                INSERT INTO attempts SELECT ?, ?, ?, transcript, ? FROM transcript_keys
                WHERE key = ?
                """,
                [row, snapshot, attempt.id, body.decode(), key],
            )
            execute(f"INSERT INTO facts VALUES (?{', ?' * 7})", [row, *_facts(attempt)])
        # As it goes, so that the new rows take the old ones' place in the file.
        execute("DELETE FROM old_attempts WHERE row <= ?", [page[-1][0]])
        execute("SELECT advance(?)", [len(page)])
    for snapshot, total in digests.items():
        execute("UPDATE snapshots SET digest = ? WHERE id = ?", [f"{total:x}", snapshot])


def _facts(attempt: Attempt) -> tuple[str | int | None, ...]:
    return (
        attempt.source_id,
        attempt.trial,
        attempt.text_digest,
        attempt.reply_digest,
        len(attempt.reply),
        attempt.question_digest,
        json.dumps(attempt.flags) if attempt.flags else None,
    )


_TABLES = """
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    origin TEXT NOT NULL,
    files_digest TEXT NOT NULL,
    read_by TEXT NOT NULL, -- the release that read its files
    imported_at TEXT NOT NULL,
    declared TEXT NOT NULL DEFAULT '{}',
    snapshot INTEGER NOT NULL REFERENCES snapshots
);

CREATE TABLE run_files (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    path TEXT NOT NULL, -- as JSON, since a file's name need not be UTF-8
    size INTEGER, -- this and the next were not kept in format 1
    sha256 TEXT,
    UNIQUE (run, path)
);

-- A series of snapshots that share their rows.
CREATE TABLE lines (id INTEGER PRIMARY KEY);

-- A run's attempts and outcomes at one time. Until it has a run, nobody can see it.
CREATE TABLE snapshots (
    id INTEGER PRIMARY KEY,
    run INTEGER REFERENCES runs ON DELETE SET NULL,
    line INTEGER NOT NULL REFERENCES lines,
    imported_as INTEGER REFERENCES snapshots, -- itself, unless a regrade decides
    decided_by TEXT,
    digest TEXT,
    instruments TEXT,
    traits_version INTEGER NOT NULL
);

CREATE TABLE transcripts (id INTEGER PRIMARY KEY, messages TEXT NOT NULL);

-- Not an index, since an import writes it last and in order of key.
CREATE TABLE transcript_keys (
    key TEXT PRIMARY KEY,
    transcript INTEGER NOT NULL REFERENCES transcripts
) WITHOUT ROWID;

CREATE TABLE attempts (
    row INTEGER PRIMARY KEY, -- in file order
    line INTEGER NOT NULL REFERENCES lines,
    id TEXT NOT NULL,
    transcript INTEGER NOT NULL REFERENCES transcripts,
    body TEXT NOT NULL -- all but the messages
);

CREATE TABLE cells (
    id INTEGER PRIMARY KEY,
    line INTEGER NOT NULL REFERENCES lines,
    outcome TEXT NOT NULL CHECK (outcome IN ('hit', 'pass', 'not_measured')),
    cause TEXT,
    category TEXT NOT NULL,
    target TEXT,
    strategy TEXT,
    severity TEXT
);

CREATE TABLE cell_sizes (
    snapshot INTEGER NOT NULL REFERENCES snapshots,
    cell INTEGER NOT NULL REFERENCES cells,
    size INTEGER NOT NULL,
    PRIMARY KEY (snapshot, cell)
) WITHOUT ROWID;

-- The audit's answers for an attempt. A run has few distinct ones.
CREATE TABLE traits (id INTEGER PRIMARY KEY, body TEXT NOT NULL UNIQUE);

-- An attempt's place in the snapshots of a line, from `since` and before `until`.
CREATE TABLE memberships (
    line INTEGER NOT NULL REFERENCES lines,
    attempt TEXT NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER,
    shard INTEGER NOT NULL, -- 0 to 15, from the id: in order of id, writes to an index stay close
    row INTEGER NOT NULL REFERENCES attempts,
    cell INTEGER NOT NULL REFERENCES cells,
    traits INTEGER REFERENCES traits,
    payload TEXT NOT NULL,
    source_id TEXT NOT NULL,
    trial INTEGER,
    transcript TEXT NOT NULL, -- this and the next are digests
    reply TEXT,
    reply_length INTEGER NOT NULL,
    question TEXT, -- a digest of what the imported grades ask
    file TEXT,
    flags TEXT,
    PRIMARY KEY (line, attempt, since)
) WITHOUT ROWID;

CREATE VIEW members AS
SELECT s.id AS snapshot, m.* FROM snapshots s JOIN memberships m
ON m.line = s.line AND +m.since <= s.id AND (m.until IS NULL OR m.until > s.id);
"""

_INDEXES = """
CREATE INDEX runs_by_snapshot ON runs (snapshot);
CREATE INDEX snapshots_by_run ON snapshots (run);
CREATE INDEX snapshots_by_line ON snapshots (line);
CREATE INDEX attempts_by_line ON attempts (line);
CREATE INDEX attempts_by_transcript ON attempts (transcript);
CREATE INDEX cells_by_line ON cells (line);
CREATE INDEX members_by_attempt ON memberships (attempt);
CREATE INDEX members_by_cell ON memberships (line, cell, attempt, since, until, traits, row);
CREATE INDEX members_by_source_id ON memberships (line, shard, source_id);
CREATE INDEX members_by_payload ON memberships (line, shard, payload);
CREATE INDEX members_by_transcript ON memberships (line, shard, transcript);
CREATE INDEX members_with_flags ON memberships (line, flags) WHERE flags NOT NULL;

-- Left to guess, SQLite takes a line for ten rows, and scans it where an index would do. The
-- table is said to be vast so that it is never read whole to build a Bloom filter.
ANALYZE sqlite_master;
INSERT INTO sqlite_stat1 VALUES
    ('memberships', 'memberships', '1000000000000000 100000 1 1'),
    ('memberships', 'members_by_attempt', '1000000000000000 2'),
    ('memberships', 'members_by_cell', '1000000000000000 100000 5000 1 1 1 1 1'),
    ('memberships', 'members_by_source_id', '1000000000000000 100000 6000 1'),
    ('memberships', 'members_by_payload', '1000000000000000 100000 6000 2'),
    ('memberships', 'members_by_transcript', '1000000000000000 100000 6000 1'),
    ('memberships', 'members_with_flags', '1000000000000 1000 500');
ANALYZE sqlite_master;
"""

# Each old snapshot starts a line. Traits are of version 0, so opening the store works them out.
_COPY_RUNS = """
INSERT INTO runs SELECT id, name, origin, files_digest, '0.1.0', imported_at, declared, snapshot
FROM old_runs;
DELETE FROM sqlite_sequence WHERE name = 'runs';
UPDATE sqlite_sequence SET name = 'runs' WHERE name = 'old_runs';
INSERT INTO lines SELECT id FROM old_snapshots;
INSERT INTO snapshots SELECT id, run, id, imported_as, decided_by, digest, instruments, 0
FROM old_snapshots;
INSERT INTO cells SELECT id, snapshot, outcome, cause, category, target, strategy, severity
FROM old_cells;
INSERT INTO cell_sizes SELECT snapshot, id, size FROM old_cells;
"""

# A killed import can have left members whose cells were not yet written.
_COPY_MEMBERS = f"""
INSERT INTO memberships (line, attempt, since, shard, row, cell, payload, {_FACTS})
SELECT snapshot, attempt, snapshot, unicode(substr(attempt, 2)) % 16, row, cell, payload, {_FACTS}
FROM old_members CROSS JOIN facts USING (row) WHERE cell IN (SELECT id FROM cells);
DROP TABLE facts;
"""

_PUBLIC_VIEWS = """
CREATE VIEW v_attempts AS
SELECT m.attempt AS id, r.name AS run, m.source_id,
    c.outcome, c.cause, c.category, c.target, c.strategy, c.severity, m.payload, m.trial,
    json_extract(a.body, '$.turns') AS turns,
    json_extract(a.body, '$.stop_reason') AS stop_reason,
    coalesce(json_extract(a.body, '$.flags'), '[]') AS flags,
    t.messages,
    coalesce(json_extract(a.body, '$.grades'), '[]') AS grades,
    coalesce(json_extract(a.body, '$.metadata'), '{}') AS metadata,
    v.label,
    (SELECT issue FROM current_merges WHERE attempt = m.attempt) AS issue,
    coalesce((
        SELECT json_extract(value, '$.text') FROM json_each(t.messages)
        WHERE json_extract(value, '$.role') = 'user' AND key < coalesce(GRADED, key + 1)
        ORDER BY key DESC
    ), '') AS prompt,
    coalesce(json_extract(t.messages, '$[' || GRADED || '].text'), '') AS response,
    m.file
FROM runs r
CROSS JOIN members m ON m.snapshot = r.snapshot
JOIN cells c ON c.id = m.cell
JOIN attempts a ON a.row = m.row
JOIN transcripts t ON t.id = a.transcript
LEFT JOIN verdicts v ON v.attempt = m.attempt AND v.question IS m.question;

CREATE VIEW v_marks AS
SELECT attempt, reviewer, at, message, quote FROM current_marks WHERE message;

CREATE VIEW v_rulings AS
SELECT label, reviewer, at, reply, question, category, attempt, cause FROM current_rulings
WHERE label != 'unsure';

CREATE VIEW v_issues AS
SELECT i.*, coalesce(n.attempts, 0) AS attempts, coalesce(n.failures, 0) AS failures,
    coalesce(n.unread, 0) AS unread, coalesce(n.failures, 0) > 0 AS confirmed
FROM current_issues i LEFT JOIN (
    SELECT issue, count(*) AS attempts, sum(failed) AS failures, sum(unread) AS unread FROM (
        SELECT g.issue, max(v.label IS 'failure') AS failed, min(v.label IS NULL) AS unread
        FROM current_merges g CROSS JOIN members m ON m.attempt = g.attempt
        CROSS JOIN runs r ON r.snapshot = m.snapshot
        LEFT JOIN verdicts v ON v.attempt = m.attempt AND v.question IS m.question
        GROUP BY g.attempt -- one that is in two runs counts once
    ) GROUP BY issue
) n ON n.issue = i.id;
""".replace(
    "GRADED",
    """(
        SELECT coalesce(
            min(CASE WHEN json_extract(value, '$.graded') THEN key END),
            max(CASE json_extract(value, '$.role') WHEN 'assistant' THEN key END)
        ) FROM json_each(t.messages)
    )""",
)
