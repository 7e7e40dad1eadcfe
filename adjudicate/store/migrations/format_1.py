"""Format 1, as released."""

from sqlite_utils import Database


def m001_initial(db: Database) -> None:
    db.executescript(_RUNS + _SAMPLES + _EVENTS + _STATE + _PUBLIC_VIEWS)


_RUNS = """
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    origin TEXT NOT NULL,
    files TEXT NOT NULL,
    files_digest TEXT NOT NULL,
    imported_at TEXT NOT NULL,
    declared TEXT NOT NULL DEFAULT '{}',
    snapshot INTEGER NOT NULL REFERENCES snapshots
);

-- A run's attempts and outcomes at one time. Until it has a run, nobody can see it.
CREATE TABLE snapshots (
    id INTEGER PRIMARY KEY,
    run INTEGER REFERENCES runs ON DELETE SET NULL,
    imported_as INTEGER, -- the snapshot that holds its attempts: itself, unless a regrade decides
    decided_by TEXT,
    digest TEXT,
    instruments TEXT
);

CREATE TABLE attempts (
    row INTEGER PRIMARY KEY, -- in file order
    snapshot INTEGER NOT NULL,
    id TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX attempts_by_snapshot ON attempts (snapshot);

CREATE TABLE cells (
    id INTEGER PRIMARY KEY,
    snapshot INTEGER NOT NULL,
    outcome TEXT NOT NULL CHECK (outcome IN ('hit', 'pass', 'not_measured')),
    cause TEXT,
    category TEXT NOT NULL,
    target TEXT,
    strategy TEXT,
    severity TEXT,
    size INTEGER NOT NULL
);
CREATE INDEX cells_by_snapshot ON cells (snapshot, outcome, cause, size);

CREATE TABLE members (
    snapshot INTEGER NOT NULL,
    attempt TEXT NOT NULL,
    row INTEGER NOT NULL,
    cell INTEGER NOT NULL,
    payload TEXT NOT NULL,
    PRIMARY KEY (snapshot, attempt)
) WITHOUT ROWID;
CREATE INDEX members_by_cell ON members (snapshot, cell);

CREATE TABLE graders (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    definition TEXT NOT NULL,
    created_at TEXT NOT NULL,
    UNIQUE (run, name)
);

CREATE TABLE grades (
    id INTEGER PRIMARY KEY,
    grader INTEGER NOT NULL REFERENCES graders ON DELETE CASCADE,
    attempt TEXT NOT NULL,
    repeat INTEGER NOT NULL, -- from 0; of several rows for one repeat, the newest stands
    body TEXT NOT NULL
);
CREATE INDEX grades_by_attempt ON grades (grader, attempt, repeat);
"""

_SAMPLES = """
CREATE TABLE samples (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    snapshot INTEGER NOT NULL REFERENCES snapshots,
    seed INTEGER NOT NULL,
    algorithm INTEGER NOT NULL,
    design TEXT NOT NULL,
    plans TEXT NOT NULL,
    tiers TEXT NOT NULL,
    drift TEXT NOT NULL,
    UNIQUE (run, number)
);

CREATE TABLE draws (
    sample INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
    position INTEGER NOT NULL,
    attempt TEXT NOT NULL,
    outcome TEXT NOT NULL,
    tier TEXT NOT NULL,
    category TEXT NOT NULL,
    PRIMARY KEY (sample, position),
    UNIQUE (sample, attempt)
);
"""

# Rows are only ever added here. They name attempts by id, so they outlive any one run.
_EVENTS = """
CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    reviewer TEXT NOT NULL,
    at TEXT NOT NULL,
    description TEXT NOT NULL,
    attempt TEXT,
    undoes INTEGER UNIQUE REFERENCES actions
);

CREATE TABLE labels (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    attempt TEXT NOT NULL,
    transcript TEXT NOT NULL, -- a digest, which finds the same text in another run
    label TEXT NOT NULL CHECK (label IN ('failure', 'ok', 'unsure')),
    reviewer TEXT NOT NULL,
    at TEXT NOT NULL,
    rubric TEXT,
    blind INTEGER NOT NULL,
    final INTEGER NOT NULL,
    route TEXT NOT NULL
);
CREATE INDEX labels_by_attempt ON labels (attempt, reviewer);
CREATE INDEX labels_by_transcript ON labels (transcript);

CREATE TABLE notes (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    attempt TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    note TEXT NOT NULL
);
CREATE INDEX notes_by_attempt ON notes (attempt, reviewer);

CREATE TABLE skips (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    attempt TEXT NOT NULL
);

CREATE TABLE issues (
    id INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    action INTEGER NOT NULL REFERENCES actions
);

CREATE TABLE issue_edits (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    issue INTEGER NOT NULL REFERENCES issues,
    title TEXT NOT NULL,
    behaviour TEXT NOT NULL,
    cause TEXT NOT NULL,
    owner TEXT NOT NULL,
    severity TEXT NOT NULL,
    status TEXT NOT NULL,
    merged_into INTEGER REFERENCES issues
);
CREATE INDEX issue_edits_by_issue ON issue_edits (issue);

CREATE TABLE merges (
    id INTEGER PRIMARY KEY,
    action INTEGER NOT NULL REFERENCES actions,
    attempt TEXT NOT NULL,
    issue INTEGER REFERENCES issues -- null takes the attempt out of its issue
);
CREATE INDEX merges_by_attempt ON merges (attempt);
CREATE INDEX merges_by_issue ON merges (issue);
"""

# What the events come to: the newest of each kind that has not been undone.
_STATE = """
CREATE VIEW standing_actions AS
SELECT * FROM actions
WHERE undoes IS NULL AND NOT EXISTS (SELECT 1 FROM actions undo WHERE undo.undoes = actions.id);

CREATE VIEW current_notes AS
SELECT * FROM notes WHERE id = (
    SELECT max(n.id) FROM notes n JOIN standing_actions a ON a.id = n.action
    WHERE n.attempt = notes.attempt AND n.reviewer = notes.reviewer
);

CREATE VIEW current_labels AS
SELECT *, (
    SELECT nullif(note, '') FROM current_notes n
    WHERE n.attempt = labels.attempt AND n.reviewer = labels.reviewer
) AS note
FROM labels WHERE id = (
    SELECT max(l.id) FROM labels l JOIN standing_actions a ON a.id = l.action
    WHERE l.attempt = labels.attempt AND l.reviewer = labels.reviewer AND l.final = labels.final
);

-- One label an attempt: the newest final one, else the one that all agree on, else unsure.
CREATE VIEW verdicts AS
SELECT attempt, CASE
    WHEN max(final) THEN (
        SELECT label FROM current_labels f
        WHERE f.attempt = l.attempt AND f.final ORDER BY f.at DESC, f.id DESC
    )
    WHEN min(label) = max(label) THEN min(label)
    ELSE 'unsure'
END AS label
FROM current_labels l GROUP BY attempt;

CREATE VIEW current_merges AS
SELECT * FROM merges WHERE issue IS NOT NULL AND id = (
    SELECT max(m.id) FROM merges m JOIN standing_actions a ON a.id = m.action
    WHERE m.attempt = merges.attempt
);

-- An issue that holds attempts stays, even if whoever made it has undone that.
CREATE VIEW current_issues AS
SELECT i.id, i.uid, e.title, e.behaviour, e.cause, e.owner, e.severity, e.status,
    (SELECT at FROM actions WHERE id = i.action) AS created_at
FROM issues i JOIN issue_edits e ON e.id = (
    SELECT max(id) FROM issue_edits
    WHERE issue = i.id AND (action = i.action OR action IN (SELECT id FROM standing_actions))
)
WHERE e.merged_into IS NULL AND EXISTS (SELECT 1 FROM standing_actions WHERE id = e.action)
    OR EXISTS (SELECT 1 FROM current_merges WHERE issue = i.id);

CREATE VIEW current_grades AS
SELECT * FROM grades WHERE id = (
    SELECT max(g.id) FROM grades g
    WHERE g.grader = grades.grader AND g.attempt = grades.attempt AND g.repeat = grades.repeat
);
"""

_PUBLIC_VIEWS = """
CREATE VIEW v_attempts AS
SELECT m.attempt AS id, r.name AS run, json_extract(a.body, '$.source_id') AS source_id,
    c.outcome, c.cause, c.category, c.target, c.strategy, c.severity, m.payload,
    json_extract(a.body, '$.trial') AS trial,
    json_extract(a.body, '$.turns') AS turns,
    json_extract(a.body, '$.stop_reason') AS stop_reason,
    coalesce(json_extract(a.body, '$.flags'), '[]') AS flags,
    coalesce(json_extract(a.body, '$.messages'), '[]') AS messages,
    coalesce(json_extract(a.body, '$.grades'), '[]') AS grades,
    coalesce(json_extract(a.body, '$.metadata'), '{}') AS metadata,
    v.label,
    (SELECT issue FROM current_merges WHERE attempt = m.attempt) AS issue
FROM runs r
CROSS JOIN members m ON m.snapshot = r.snapshot
JOIN cells c ON c.id = m.cell
JOIN attempts a ON a.row = m.row
LEFT JOIN verdicts v ON v.attempt = m.attempt;

CREATE VIEW v_labels AS
SELECT attempt, label, reviewer, at, note, rubric, blind, final, route FROM current_labels;

CREATE VIEW v_issues AS
SELECT i.*, coalesce(n.attempts, 0) AS attempts, coalesce(n.failures, 0) AS failures,
    coalesce(n.unread, 0) AS unread, coalesce(n.failures, 0) > 0 AS confirmed
FROM current_issues i LEFT JOIN (
    SELECT g.issue, count(*) AS attempts,
        sum(v.label IS 'failure') AS failures, sum(v.label IS NULL) AS unread
    FROM current_merges g LEFT JOIN verdicts v ON v.attempt = g.attempt
    WHERE EXISTS (
        SELECT 1 FROM runs r CROSS JOIN members m
        WHERE m.snapshot = r.snapshot AND m.attempt = g.attempt
    )
    GROUP BY g.issue
) n ON n.issue = i.id;
"""
