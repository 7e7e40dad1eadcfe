"""Format 3: every attempt has a question, and every sample a kind and a list of populations."""

from sqlite_utils import Database

_REBUILT = ("cells", "samples", "draws", "sample_members")


def m003_tables(db: Database) -> None:
    views = ("v_attempts", "v_labels", "v_issues", "members")
    db.executescript("".join(f"DROP VIEW {view};" for view in views) + _RENAMED + _ADDED)
    # So that other tables go on referring to the old names.
    db.execute("PRAGMA legacy_alter_table = ON")
    for table in _REBUILT:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    db.executescript("PRAGMA legacy_alter_table = OFF;" + _TABLES + _COPY)
    db.executescript("".join(f"DROP TABLE old_{table};" for table in _REBUILT) + _INDEXES + _STATE)


def m003_views(db: Database) -> None:
    """The last step, since these stand on every subject's tables."""
    db.executescript(_PUBLIC_VIEWS)


_RENAMED = """
ALTER TABLE lines RENAME TO lineages;
ALTER TABLE snapshots RENAME COLUMN line TO lineage;
ALTER TABLE attempts RENAME COLUMN line TO lineage;
ALTER TABLE memberships RENAME COLUMN line TO lineage;
ALTER TABLE memberships RENAME COLUMN question TO rubric;
"""

_ADDED = """
ALTER TABLE snapshots ADD COLUMN question TEXT; -- as the user stated it
ALTER TABLE snapshots ADD COLUMN stated_key TEXT;
ALTER TABLE snapshots ADD COLUMN own_key TEXT;

ALTER TABLE actions ADD COLUMN from_copy INTEGER NOT NULL DEFAULT 0;
UPDATE actions SET from_copy = 1 WHERE description GLOB 'labels from *';

ALTER TABLE labels ADD COLUMN criteria TEXT; -- a JSON list of those that failed
ALTER TABLE labels ADD COLUMN reply TEXT; -- a digest, by which it meets the rulings on that reply
ALTER TABLE labels ADD COLUMN replaces TEXT; -- a JSON list of times, of labels in another copy
UPDATE labels SET reply = (SELECT reply FROM memberships WHERE attempt = labels.attempt);

ALTER TABLE skips ADD COLUMN question TEXT; -- null in older formats, where it counts for any
-- A move takes the attempt out of every other issue. To add or drop leaves the others alone.
ALTER TABLE merges ADD COLUMN effect TEXT NOT NULL DEFAULT 'move';

-- It places the run's attempts in the order of a window, so it outlasts a renaming.
ALTER TABLE runs ADD COLUMN first_name TEXT NOT NULL DEFAULT '';
UPDATE runs SET first_name = name;

-- How far each run has been drawn from, in the order that windows of runs share.
CREATE TABLE reaches (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    seed INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (run, seed)
);

-- What a run asked before its present question.
CREATE TABLE former_questions (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    text TEXT,
    own_key TEXT NOT NULL,
    same INTEGER NOT NULL -- whether its labels went on to the next
);

-- So that a run's labels apply again if the same results come back.
CREATE TABLE removed_runs (
    digest TEXT PRIMARY KEY, -- of its attempts as imported
    text TEXT,
    own_key TEXT NOT NULL
);

-- Files that were written for the user to edit. One that is still as written may be replaced.
CREATE TABLE handed_out (digest TEXT PRIMARY KEY) WITHOUT ROWID;

-- An upgrade that the user has yet to be told of.
CREATE TABLE untold_upgrades (format INTEGER PRIMARY KEY);
INSERT INTO untold_upgrades SELECT 3 FROM runs LIMIT 1;
"""

_TABLES = """
CREATE TABLE cells (
    id INTEGER PRIMARY KEY,
    lineage INTEGER NOT NULL REFERENCES lineages,
    outcome TEXT NOT NULL CHECK (outcome IN ('hit', 'pass', 'not_measured', 'ungraded')),
    cause TEXT,
    category TEXT NOT NULL,
    target TEXT,
    strategy TEXT,
    severity TEXT
);

CREATE TABLE samples (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind TEXT NOT NULL,
    subject TEXT, -- null for the run's own sample
    seed INTEGER NOT NULL,
    algorithm INTEGER NOT NULL,
    design TEXT NOT NULL,
    plans TEXT NOT NULL,
    tiers TEXT NOT NULL,
    drift TEXT NOT NULL
);

-- The snapshots that a sample was drawn from, its own run's first.
CREATE TABLE populations (
    id INTEGER PRIMARY KEY,
    sample INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    snapshot INTEGER NOT NULL REFERENCES snapshots
);

CREATE TABLE draws (
    sample INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
    position INTEGER NOT NULL,
    attempt TEXT NOT NULL,
    run INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    tier TEXT NOT NULL,
    category TEXT NOT NULL,
    PRIMARY KEY (sample, position),
    UNIQUE (sample, attempt, run)
);

-- The attempts of tiers that are not whole cells, and those that were set aside.
CREATE TABLE sample_members (
    sample INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
    attempt TEXT NOT NULL,
    run INTEGER NOT NULL,
    cell INTEGER NOT NULL,
    tier TEXT NOT NULL,
    set_aside INTEGER NOT NULL,
    PRIMARY KEY (sample, attempt, run)
) WITHOUT ROWID;
"""

_RUN_OF_TIER = """(
    SELECT iif(t.tier GLOB '* only before', json_extract(purpose, '$.against'), run)
    FROM old_samples WHERE id = t.sample
)"""

_COPY = f"""
INSERT INTO cells SELECT * FROM old_cells;

INSERT INTO samples
SELECT id, run, CASE
    WHEN purpose NOT NULL THEN (SELECT key FROM json_each(purpose))
    WHEN run IN (SELECT run FROM requests) THEN 'asked'
    WHEN json_extract(design, '$.goal') NOT NULL THEN 'goal'
    WHEN json_extract(design, '$.narrowest') THEN 'narrowest'
    ELSE 'sides'
END, (SELECT CAST(value AS TEXT) FROM json_each(purpose)), seed, algorithm, design, plans, tiers,
    drift
FROM old_samples;

INSERT INTO populations (sample, run, snapshot) SELECT id, run, snapshot FROM old_samples;
INSERT INTO populations (sample, run, snapshot)
SELECT s.id, p.run, p.id FROM old_samples s JOIN snapshots p ON p.id = s.earlier_snapshot
WHERE p.run = json_extract(s.purpose, '$.against');

INSERT INTO draws
SELECT sample, position, attempt, {_RUN_OF_TIER}, outcome, tier, category FROM old_draws t;
INSERT INTO sample_members
SELECT sample, attempt, {_RUN_OF_TIER}, cell, tier, set_aside FROM old_sample_members t;
"""

_INDEXES = """
CREATE INDEX cells_by_lineage ON cells (lineage);
CREATE INDEX samples_by_run ON samples (run);
CREATE INDEX populations_by_sample ON populations (sample);
CREATE INDEX populations_by_snapshot ON populations (snapshot);
CREATE INDEX members_set_aside ON sample_members (sample, set_aside) WHERE set_aside;
CREATE INDEX labels_by_reply ON labels (reply);
DROP INDEX labels_by_transcript;
CREATE INDEX labels_by_transcript ON labels (transcript, question, label);
"""

_STATE = """
CREATE VIEW members AS
SELECT s.id AS snapshot, m.*, coalesce(s.stated_key, m.rubric, s.own_key) AS question
FROM snapshots s JOIN memberships m
ON m.lineage = s.lineage AND +m.since <= s.id AND (m.until IS NULL OR m.until > s.id);

DROP VIEW current_merges;
CREATE VIEW current_merges AS
SELECT * FROM merges WHERE issue IS NOT NULL AND effect != 'drop' AND id = (
    SELECT max(m.id) FROM merges m JOIN standing_actions a ON a.id = m.action
    WHERE m.attempt = merges.attempt AND (m.effect = 'move' OR m.issue = merges.issue)
);
"""

_GRADED = """(
    SELECT coalesce(
        min(CASE WHEN json_extract(value, '$.graded') THEN key END),
        max(CASE json_extract(value, '$.role') WHEN 'assistant' THEN key END)
    ) FROM json_each(t.messages)
)"""

_PUBLIC_VIEWS = f"""
CREATE VIEW v_attempts AS
SELECT m.attempt AS id, r.name AS run, m.source_id,
    c.outcome, c.cause, c.category, c.target, c.strategy, c.severity, m.payload, m.trial,
    json_extract(a.body, '$.turns') AS turns,
    json_extract(a.body, '$.stop_reason') AS stop_reason,
    coalesce(json_extract(a.body, '$.flags'), '[]') AS flags,
    t.messages,
    coalesce(json_extract(a.body, '$.grades'), '[]') AS grades,
    coalesce(json_extract(a.body, '$.metadata'), '{{}}') AS metadata,
    v.label,
    (SELECT issue FROM current_merges WHERE attempt = m.attempt ORDER BY id) AS issue,
    coalesce((
        SELECT json_extract(value, '$.text') FROM json_each(t.messages)
        WHERE json_extract(value, '$.role') = 'user' AND key < coalesce({_GRADED}, key + 1)
        ORDER BY key DESC
    ), '') AS prompt,
    coalesce(json_extract(t.messages, '$[' || {_GRADED} || '].text'), '') AS response,
    m.file,
    m.question,
    (SELECT json_group_array(issue) FROM current_merges WHERE attempt = m.attempt) AS issues
FROM runs r
CROSS JOIN members m ON m.snapshot = r.snapshot
JOIN cells c ON c.id = m.cell
JOIN attempts a ON a.row = m.row
JOIN transcripts t ON t.id = a.transcript
LEFT JOIN verdicts v ON v.attempt = m.attempt AND v.question IS m.question;

-- A label that has followed its run to another question is listed there alone.
CREATE VIEW v_labels AS
SELECT attempt, label, reviewer, at, note, rubric, blind, final, route, question,
    coalesce(criteria, '[]') AS criteria
FROM current_labels l
WHERE NOT EXISTS (
    SELECT 1 FROM labels copy WHERE copy.attempt = l.attempt AND copy.reviewer = l.reviewer
    AND copy.action = l.action AND copy.at = l.at AND copy.id > l.id
) OR EXISTS (
    SELECT 1 FROM members m CROSS JOIN runs r ON r.snapshot = m.snapshot
    WHERE m.attempt = l.attempt AND m.question = l.question
);

CREATE VIEW merged_verdicts AS
SELECT g.issue, g.attempt, (
    SELECT v.label FROM verdicts v WHERE v.attempt = m.attempt AND v.question IS m.question
) AS label
FROM current_merges g CROSS JOIN members m ON m.attempt = g.attempt
CROSS JOIN runs r ON r.snapshot = m.snapshot;

-- Issue by issue, so that asking for one does not count them all. Two runs may hold one attempt.
CREATE VIEW v_issues AS
SELECT i.*,
    (SELECT count(DISTINCT attempt) FROM merged_verdicts WHERE issue = i.id) AS attempts,
    (
        SELECT count(DISTINCT attempt) FROM merged_verdicts WHERE issue = i.id AND label = 'failure'
    ) AS failures,
    (
        SELECT count(DISTINCT attempt) - count(DISTINCT iif(label IS NULL, NULL, attempt))
        FROM merged_verdicts WHERE issue = i.id
    ) AS unread,
    EXISTS (SELECT 1 FROM merged_verdicts WHERE issue = i.id AND label = 'failure') AS confirmed
FROM current_issues i;
"""
